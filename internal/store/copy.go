package store

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/hfile"
)

// FileReader is a Reader that can give its files as they are.
type FileReader interface {
	Reader
	OpenFile(table string, f *File) (io.ReadCloser, error)
}

const copySize = 1 << 20

// Copy stages all that a store holds, byte for byte if it is a FileReader and otherwise by scanning.
// It returns the manifest for Load, with the digests of the original. The caller commits or aborts.
func Copy(ctx context.Context, from Reader, to Stage) (*Manifest, error) {
	m := *from.Manifest()
	m.Tables = slices.Clone(m.Tables)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(4, runtime.GOMAXPROCS(0)))
	for i := range m.Tables {
		t := &m.Tables[i]
		t.Ranges = slices.Clone(t.Ranges)
		for n := range t.Ranges {
			c := rangeCopy{from, to, t, n, t.Keys(n)}
			group.Go(func() error { return c.run(ctx) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &m, nil
}

// rangeCopy copies one range, and replaces its files in table.
type rangeCopy struct {
	from  Reader
	to    Stage
	table *Table
	n     int
	keys  KeyRange
}

func (c rangeCopy) run(ctx context.Context) error {
	r := &c.table.Ranges[c.n]
	r.Files = slices.Clone(r.Files)
	if from, ok := c.from.(FileReader); ok {
		for i := range r.Files {
			if err := c.copyFile(ctx, from, &r.Files[i]); err != nil {
				return err
			}
		}
		return nil
	}
	for _, family := range c.table.Families {
		if err := c.scanFamily(ctx, r, family.Name); err != nil {
			return err
		}
	}
	return nil
}

func (c rangeCopy) copyFile(ctx context.Context, from FileReader, f *File) error {
	in, err := from.OpenFile(c.table.Name, f)
	if err != nil {
		return err
	}
	defer in.Close()
	buf := make([]byte, min(max(f.Bytes, 1), copySize))
	return c.stage(ctx, f, func(w io.Writer) error {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{in}, buf)
		return err
	})
}

func (c rangeCopy) scanFamily(ctx context.Context, r *Range, family string) error {
	scanner, err := c.from.Scan(ctx, c.table.Name, family, c.keys)
	if err != nil {
		return err
	}
	defer scanner.Close()
	var batch cell.Batch
	scanErr := scanner.Read(&batch)
	if r.File(family) == nil {
		if errors.Is(scanErr, io.EOF) {
			return nil
		}
		r.Files = append(r.Files, File{Family: family})
	}
	f := r.File(family)
	return c.stage(ctx, f, func(w io.Writer) error {
		out := hfile.NewWriter(w, family, hfile.Options{Codec: hfile.Codec(c.from.Manifest().Codec)})
		for ; scanErr == nil; scanErr = scanner.Read(&batch) {
			for i := range batch.Len() {
				if err := out.Append(batch.Cell(i)); err != nil {
					return err
				}
			}
		}
		if !errors.Is(scanErr, io.EOF) {
			return scanErr
		}
		f.Cells = out.Cells()
		return out.Close()
	})
}

// stage has write fill a new file, and gives f its name and size.
func (c rangeCopy) stage(ctx context.Context, f *File, write func(io.Writer) error) error {
	file, name, err := c.to.Create(c.table.Name, f.Family, c.n)
	if err != nil {
		return err
	}
	f.Name, f.Bytes = name, 0
	err = write(writerFunc(func(p []byte) (int, error) {
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		f.Bytes += int64(len(p))
		return file.Write(p)
	}))
	return errors.Join(err, file.Close())
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
