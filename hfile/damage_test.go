package hfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/cell"
)

func smallFile(t failer, codec Codec, cells []cell.Cell) []byte {
	var file bytes.Buffer
	write(t, smallWriter(&file, codec, 60), cells)
	return file.Bytes()
}

// readParts scans a file in adjoining parts.
func readParts(file []byte, cuts ...string) error {
	r, err := Open(bytes.NewReader(file), int64(len(file)))
	for i := 0; err == nil && i+1 < len(cuts); i++ {
		_, err = scan(r, []byte(cuts[i]), []byte(cuts[i+1]))
	}
	return err
}

func TestEveryFlippedByteIsNoticed(t *testing.T) {
	t.Parallel()
	for codec, stride := range map[Codec]int{Snappy: 1, None: 11, Gzip: 29} {
		file := smallFile(t, codec, varied(25))
		for i := 0; i < len(file); i += stride {
			flip := byte(1 << (i % 8))
			file[i] ^= flip
			if err := readParts(file, "", "00007", "00015", "z"); !errors.Is(err, ErrDamaged) {
				t.Fatalf("%s, byte %d of %d: got %v", codec, i, len(file), err)
			}
			file[i] ^= flip
		}
		for size := 0; size < len(file); size += 97 {
			for _, part := range [][]byte{file[:size], file[len(file)-size:]} {
				if err := readParts(part, "", ""); !errors.Is(err, ErrDamaged) {
					t.Fatalf("%s, cut to %d bytes: got %v", codec, size, err)
				}
			}
		}
	}
}

// unchecked returns an uncompressed file without its checksums, so that a fuzzer gets past them.
func unchecked(file []byte) []byte {
	for rest := file[:len(file)-trailerSize]; len(rest) > 0; rest = rest[blockSize(rest):] {
		rest[24] = 0
		clear(rest[be.Uint32(rest[29:]):blockSize(rest)])
	}
	return bytes.Replace(file, []byte(infoTrailerSum), bytes.ToUpper([]byte(infoTrailerSum)), 1)
}

func FuzzRead(f *testing.F) {
	// The trailer's padding is left out of the input.
	const trailerHead = 128
	for _, codec := range allCodecs {
		file := unchecked(smallFile(f, codec, varied(20)))
		must(f, readParts(file, "", ""))
		f.Add(file[:len(file)-trailerSize+trailerHead])
	}
	f.Fuzz(func(t *testing.T, head []byte) {
		file := append(append(bytes.Clone(head), make([]byte, trailerSize-trailerHead-len(trailerVersion))...), trailerVersion...)
		r, err := Open(bytes.NewReader(file), int64(len(file)))
		errs := []error{err}
		if err == nil {
			s := r.Scan(nil, nil)
			for b := new(cell.Batch); err == nil; err = s.Read(b) {
				appendCells(nil, b)
			}
			_, getErr := get(r, []byte("00004"))
			errs = []error{err, getErr}
		}
		for _, err := range errs {
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, ErrDamaged) && !errors.Is(err, errors.ErrUnsupported) {
				t.Fatal(err)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	w := NewWriter(io.Discard, "family", Options{})
	for _, c := range varied(8) {
		must(f, w.Append(c))
	}
	f.Add(w.data.payload(), true, false, false)
	f.Fuzz(func(_ *testing.T, payload []byte, encoded, tags, sequence bool) {
		b := cell.Batch{Data: bytes.Clone(payload)}
		if (layout{encoded, tags, sequence}).decode(&b) == nil {
			appendCells(nil, &b) // panics if a span lies outside the data
		}
	})
}

func TestWriterRefuses(t *testing.T) {
	first := cell.Cell{Row: []byte("m"), Qualifier: []byte("q"), Timestamp: 5}
	for want, c := range map[string]cell.Cell{
		`out of order: two cells at row "m", qualifier "q", timestamp 5`: first,
		`out of order: row "l"`:                           {Row: []byte("l"), Qualifier: []byte("z")},
		`out of order: row "m", qualifier ""`:             {Row: []byte("m")},
		`timestamp 6 comes after`:                         {Row: []byte("m"), Qualifier: []byte("q"), Timestamp: 6},
		`has 0 bytes`:                                     {},
		`has 32768 bytes`:                                 {Row: bytes.Repeat([]byte("z"), MaxRow+1)},
		`the qualifier has`:                               {Row: []byte("z"), Qualifier: make([]byte, MaxQualifier+1)},
		`timestamp -1: HBase takes`:                       {Row: []byte("z"), Timestamp: -1},
		`timestamp 9223372036854775807: HBase takes time`: {Row: []byte("z"), Timestamp: MaxTimestamp + 1},
	} {
		w := NewWriter(io.Discard, "f", Options{})
		must(t, w.Append(first))
		err := w.Append(c)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrOrder) != strings.Contains(err.Error(), "order") {
			t.Errorf("got %v, want %s", err, want)
		}
		if !errors.Is(w.Close(), err) {
			t.Errorf("Close forgets %v", err)
		}
	}
	values := [][]byte{{}, {}, {}}
	if err := NewWriter(io.Discard, "f", Options{}).AppendColumns([]byte("r"), nil, 1, NewColumns([]string{"b", "a", "b"}), values); !errors.Is(err, ErrOrder) {
		t.Errorf("two columns of one name: got %v", err)
	}
	if NewWriter(io.Discard, "f", Options{}).AppendColumns([]byte("r"), nil, 1, NewColumns([]string{"a"}), values) == nil {
		t.Error("three values went into one column")
	}
	if NewWriter(io.Discard, "f", Options{Codec: "lzo"}).Close() == nil {
		t.Error("an unknown codec was taken")
	}
	r, w := io.Pipe()
	must(t, r.Close())
	if err := NewWriter(w, "f", Options{}).Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed write gave %v", err)
	}
}
