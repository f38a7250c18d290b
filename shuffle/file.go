package shuffle

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"sort"
)

// A file is a series of frames: a length, a CRC-32 and whole records, all of one partition.
const frameHeader = 8

// maxMarkKey keeps long keys from filling memory with marks.
const maxMarkKey = 4 << 10

var errDamaged = errors.New("a temporary file does not hold what was written to it")

// fileRun is sorted records in a file that has no name.
type fileRun struct {
	file         *os.File
	size         int64
	largestFrame int64 // the memory that a cursor needs
	partitions   []section
}

// section is the frames of one partition.
type section struct {
	start, end int64
	marks      []mark
}

// mark is a key, with the offset of the frame that begins with it, and the bytes from there to the next mark.
type mark struct {
	key           []byte
	offset, bytes int64
}

func closeRuns(runs []*fileRun) error {
	var err error
	for _, run := range runs {
		err = errors.Join(err, run.file.Close())
	}
	return err
}

// fileError names the folder in place of a file that the user cannot see.
func (s *Shuffle) fileError(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("sorting in the folder %s: %w (make room there, or choose another folder for temporary files)", s.opts.Dir, err)
}

// writeRun makes a file of about size bytes from the records that read returns for each partition.
func (s *Shuffle) writeRun(size int64, read func(partition int) *Iterator) (*fileRun, error) {
	file, err := os.CreateTemp(s.opts.Dir, "rowfold-sort-")
	if err != nil {
		return nil, s.fileError(err)
	}
	w := runWriter{
		s:         s,
		run:       &fileRun{file: file, partitions: make([]section, s.opts.Partitions)},
		frameSize: int(min(max(s.readShare/maxFanIn, 1<<10), 128<<10)),
		markEvery: size / min(max(s.opts.Memory>>14, 64), 4096),
	}
	if err = os.Remove(file.Name()); err != nil {
		err = s.fileError(err)
	}
	for p := 0; err == nil && p < s.opts.Partitions; p++ {
		w.run.partitions[p], err = w.writeSection(read(p))
	}
	if err != nil {
		_ = file.Close() // the first error is the cause
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spilled += w.run.size
	return w.run, nil
}

type runWriter struct {
	s         *Shuffle
	run       *fileRun
	frame     []byte
	frameSize int
	markEvery int64
}

func (w *runWriter) writeSection(it *Iterator) (section, error) {
	sec := section{start: w.run.size}
	for it.Next() {
		key, value := it.Key(), it.Value()
		if len(w.frame)+len(key)+len(value)+maxHeader > w.frameSize {
			if err := w.flush(); err != nil {
				return sec, err
			}
		}
		if len(w.frame) == 0 {
			w.frame = slices.Grow(w.frame, w.frameSize)[:frameHeader]
			if n := len(sec.marks); len(key) <= maxMarkKey && (n == 0 || w.run.size-sec.marks[n-1].offset >= w.markEvery) {
				sec.marks = append(sec.marks, mark{key: bytes.Clone(key), offset: w.run.size})
			}
		}
		w.frame = appendRecord(w.frame, key, value)
	}
	if err := it.Err(); err != nil {
		return sec, err
	}
	err := w.flush()
	sec.end = w.run.size
	for i, end := len(sec.marks)-1, sec.end; i >= 0; i-- {
		sec.marks[i].bytes, end = end-sec.marks[i].offset, sec.marks[i].offset
	}
	return sec, err
}

func (w *runWriter) flush() error {
	if err := context.Cause(w.s.opts.Context); err != nil || len(w.frame) == 0 {
		return err
	}
	records := w.frame[frameHeader:]
	binary.LittleEndian.PutUint32(w.frame, uint32(len(records)))
	binary.LittleEndian.PutUint32(w.frame[4:], crc32.ChecksumIEEE(records))
	if _, err := w.run.file.Write(w.frame); err != nil {
		return w.s.fileError(err)
	}
	w.run.size += int64(len(w.frame))
	w.run.largestFrame = max(w.run.largestFrame, int64(len(w.frame)))
	w.frame = w.frame[:0]
	return nil
}

// cursor returns the records of a partition from start on, and perhaps some before them.
func (r *fileRun) cursor(s *Shuffle, partition int, start []byte) *fileCursor {
	sec := r.partitions[partition]
	c := &fileCursor{s: s, run: r, at: sec.start, end: sec.end}
	if start != nil {
		if i := sort.Search(len(sec.marks), func(i int) bool { return s.compare(sec.marks[i].key, start) >= 0 }); i > 0 {
			c.at = sec.marks[i-1].offset
		}
	}
	return c
}

type fileCursor struct {
	s       *Shuffle
	run     *fileRun
	at, end int64  // the frames that are left
	buffer  []byte // a frame's records, and the header of the frame at c.at
	records []byte // what is left of them
}

func (c *fileCursor) next() ([]byte, error) {
	if len(c.records) == 0 {
		if err := context.Cause(c.s.opts.Context); err != nil || c.at == c.end {
			return nil, err
		}
		if err := c.readFrame(); err != nil {
			return nil, c.s.fileError(err)
		}
	}
	size, n := uvarint(c.records)
	record := c.records[n : n+size]
	c.records = c.records[n+size:]
	return record, nil
}

func (c *fileCursor) readFrame() error {
	if c.buffer == nil {
		if err := c.fill(c.at, frameHeader); err != nil {
			return err
		}
	}
	header := c.buffer[len(c.buffer)-frameHeader:]
	size, sum := int64(binary.LittleEndian.Uint32(header)), binary.LittleEndian.Uint32(header[4:])
	start := c.at + frameHeader
	if c.at = start + size; size == 0 || size > c.run.largestFrame || c.at > c.end {
		return errDamaged
	}
	if err := c.fill(start, min(size+frameHeader, c.end-start)); err != nil {
		return err
	}
	if crc32.ChecksumIEEE(c.buffer[:size]) != sum {
		return errDamaged
	}
	c.records = c.buffer[:size]
	return nil
}

func (c *fileCursor) fill(offset, n int64) error {
	if int64(cap(c.buffer)) < n {
		c.buffer = make([]byte, min(n+n/8, c.run.largestFrame))
	}
	c.buffer = c.buffer[:n]
	_, err := c.run.file.ReadAt(c.buffer, offset)
	return err
}
