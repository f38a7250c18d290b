// Package fsys puts local files and HDFS behind one small interface.
package fsys

import (
	"io"
	"io/fs"
)

// FS is a file system. Paths are separated by slashes. Errors match fs.ErrNotExist and fs.ErrExist where they apply.
type FS interface {
	// Create makes a new file in an existing folder, and fails if the file exists.
	Create(path string) (Writer, error)
	Open(path string) (Reader, error)
	Stat(path string) (fs.FileInfo, error)
	// List returns the entries of a folder, sorted by name.
	List(dir string) ([]fs.FileInfo, error)
	MkdirAll(dir string) error
	// Rename moves a file or folder in one step, replacing a file at the new path.
	Rename(from, to string) error
	// RemoveAll removes a file, or a folder with all in it. A missing path is no error.
	RemoveAll(path string) error
	// SyncDir makes the entries of a folder durable.
	SyncDir(dir string) error
	Close() error
}

// Writer is a file being written.
type Writer interface {
	io.WriteCloser
	// Sync makes what was written durable.
	Sync() error
}

// Reader is an open file. ReadAt is safe for concurrent use.
type Reader interface {
	io.ReadCloser
	io.ReaderAt
	Size() int64
}
