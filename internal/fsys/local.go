package fsys

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// Local returns this machine's file system.
func Local() FS { return local{} }

type local struct{}

func (local) Create(path string) (Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return file, nil
}

type localReader struct {
	*os.File
	size int64
}

func (r localReader) Size() int64 { return r.size }

func (local) Open(path string) (Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return localReader{file, info.Size()}, nil
}

func (local) List(dir string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	infos := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return infos, nil
}

func (local) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (local) MkdirAll(dir string) error             { return os.MkdirAll(dir, 0o777) }
func (local) Rename(from, to string) error          { return os.Rename(from, to) }
func (local) Remove(path string) error              { return os.Remove(path) }
func (local) RemoveAll(path string) error           { return os.RemoveAll(path) }
func (local) Close() error                          { return nil }

func (l local) SyncDir(dir string) error {
	// Some network and FUSE file systems have no way to sync a folder.
	if err := l.SyncFile(dir); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func (local) SyncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (local) Hold(path string) (func(), error) {
	file, err := lock(path, os.O_RDWR, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() {
		// Closing alone is not enough while a process that is being started shares the file.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}), nil
}

func (local) Held(_ context.Context, path string) (bool, error) {
	file, err := lock(path, os.O_RDONLY, syscall.LOCK_SH|syscall.LOCK_NB)
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	return false, file.Close()
}

// lock takes a lock that lasts until the file is closed.
func lock(path string, mode, how int) (*os.File, error) {
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(&fs.PathError{Op: "lock", Path: path, Err: err}, file.Close())
	}
	return file, nil
}
