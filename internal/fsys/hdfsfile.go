package fsys

import (
	"bufio"
	"io"
	"net"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

func (h *hdfsFS) Create(path string) (Writer, error) {
	file, err := ask(h, h.client.Create, path)
	if err != nil {
		return nil, err
	}
	return hdfsWriter{file, h.wait.failover}, nil
}

type hdfsWriter struct {
	*hdfs.FileWriter
	wait time.Duration
}

func (w hdfsWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil // the library would start a block, and a file that ends in an empty one never closes
	}
	return w.FileWriter.Write(p)
}

// Close waits until the namenode has heard of the last block from a datanode.
func (w hdfsWriter) Close() error {
	deadline := time.Now().Add(w.wait)
	for pause := time.Millisecond; ; pause = min(2*pause, pollInterval) {
		if err := w.FileWriter.Close(); !hdfs.IsErrReplicating(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func (h *hdfsFS) Open(path string) (Reader, error) {
	file, err := ask(h, h.client.Open, path)
	if err != nil {
		return nil, err
	}
	r := &hdfsReader{files: h, path: path, size: file.Stat().Size(), idle: []*stream{{FileReader: file}}}
	r.Reader = io.NewSectionReader(r, 0, r.size)
	return r, nil
}

// maxIdleStreams is how many places in one file can be read onwards without connecting again.
const maxIdleStreams = 4

// hdfsReader serves each read from a stream that stands at its offset, if there is one.
type hdfsReader struct {
	io.Reader
	files *hdfsFS
	path  string
	size  int64

	mutex sync.Mutex
	idle  []*stream // the least recently used first
}

// stream is a connection over which a datanode sends the file from some offset onwards.
type stream struct {
	*hdfs.FileReader
	at int64
}

func (r *hdfsReader) Size() int64 { return r.size }

func (r *hdfsReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= r.size {
		return 0, io.EOF
	}
	s, err := r.streamAt(offset)
	if err != nil {
		return 0, err
	}
	n, err := io.ReadFull(s, p[:min(int64(len(p)), r.size-offset)])
	if err != nil {
		_ = s.Close()
		return n, err
	}
	s.at = offset + int64(n)
	r.keep(s)
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// streamAt never moves a stream that has been read, as the library's Seek can lose track of the
// block that it is in.
func (r *hdfsReader) streamAt(offset int64) (*stream, error) {
	s := r.take(offset)
	if s == nil {
		file, err := ask(r.files, r.files.client.Open, r.path)
		if err != nil {
			return nil, err
		}
		s = &stream{FileReader: file}
	}
	_, err := s.Seek(offset, io.SeekStart)
	return s, err
}

// take returns an idle stream that stands at the offset or has not started, or else nil.
func (r *hdfsReader) take(offset int64) *stream {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i, s := range r.idle {
		if s.at == offset || s.at == 0 {
			r.idle = append(r.idle[:i], r.idle[i+1:]...)
			return s
		}
	}
	return nil
}

func (r *hdfsReader) keep(s *stream) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.idle = append(r.idle, s); len(r.idle) > maxIdleStreams {
		_ = r.idle[0].Close()
		r.idle = r.idle[1:]
	}
}

func (r *hdfsReader) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, s := range r.idle {
		_ = s.Close() // only drops a connection
	}
	r.idle = nil
	return nil
}

// datanodeConn gives up on a datanode that falls silent, and spares the library's small reads a
// system call each.
type datanodeConn struct {
	net.Conn
	in   *bufio.Reader
	wait time.Duration
}

func newDatanodeConn(conn net.Conn, wait time.Duration) net.Conn {
	return &datanodeConn{conn, bufio.NewReader(conn), wait}
}

func (c *datanodeConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.wait)); err != nil {
		return 0, err
	}
	return c.in.Read(p)
}

func (c *datanodeConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.wait)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// SetDeadline ignores the library, which calls it only to clear ours.
func (c *datanodeConn) SetDeadline(time.Time) error { return nil }
