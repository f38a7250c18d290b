package hbase

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/hfile"
	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
)

// folder holds a run's HFiles: the bulk load token's folder on the cluster, or a local one for Puts.
type folder struct {
	fs    fsys.FS
	dir   string
	token string
	files atomic.Int64
}

// file is a staged HFile and the place of its cells.
type file struct {
	name   string
	table  rpc.Table
	family string
	keys   store.KeyRange
}

// localFolder escapes the name of the run, which may have been read from the catalog.
func localFolder(run string) string {
	return filepath.Join(os.TempDir(), "rowfold-puts-"+url.QueryEscape(run))
}

func openFolder(ctx context.Context, run, token string) (*folder, error) {
	if token == "" {
		dir := localFolder(run)
		return &folder{fs: fsys.Local(), dir: dir}, os.Mkdir(dir, 0o700)
	}
	address := token
	if !strings.Contains(token, "://") { // Hadoop writes file:/PATH
		address = strings.Replace(token, ":/", ":///", 1)
	}
	fs, dir, err := fsys.Open(ctx, address)
	if err == nil {
		if _, err = fs.Stat(dir); err == nil {
			return &folder{fs: fs, dir: dir, token: token}, nil
		}
		err = errors.Join(err, fs.Close())
	}
	return nil, fmt.Errorf("cannot reach HBase's staging folder %s; set HADOOP_CONF_DIR, or use --load puts, which needs no file system: %w", token, err)
}

// close removes a local folder, even if the cluster is out of reach. The servers remove their own.
func (f *folder) close() {
	if f.token == "" {
		_ = f.fs.RemoveAll(f.dir) // settle reports what it cannot remove
	}
	_ = f.fs.Close()
}

// create starts a file. The plus sign keeps its name apart from the folders that servers make here for families.
func (f *folder) create() (io.WriteCloser, string, error) {
	name := fmt.Sprintf("%06d+hfile", f.files.Add(1))
	w, err := f.fs.Create(f.path(name))
	return w, name, err
}

func (f *folder) path(name string) string { return path.Join(f.dir, name) }

// read calls visit with each block of a file, in order.
func (f *folder) read(name string, visit func(*cell.Batch, hfile.Codec) error) error {
	in, err := f.fs.Open(f.path(name))
	if err != nil {
		return err
	}
	defer in.Close()
	reader, err := hfile.Open(in, in.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", f.path(name), err)
	}
	scanner := reader.Scan(nil, nil)
	defer scanner.Close()
	var batch cell.Batch
	for {
		if err := scanner.Read(&batch); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", f.path(name), err)
		}
		if err := visit(&batch, reader.Codec()); err != nil {
			return err
		}
	}
}
