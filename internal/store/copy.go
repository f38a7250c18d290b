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
	m.Tables, m.Placement = slices.Clone(m.Tables), nil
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
	return stageFile(ctx, c.to, c.table.Name, c.n, f, func(w io.Writer) error {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{in}, buf)
		return err
	})
}

func (c rangeCopy) scanFamily(ctx context.Context, r *Range, family string) error {
	each := func(use func(cell.Cell) error) error { return EachCell(ctx, c.from, c.table.Name, family, c.keys, use) }
	if r.File(family) == nil {
		errAny := errors.New("a cell")
		if err := each(func(cell.Cell) error { return errAny }); !errors.Is(err, errAny) {
			return err
		}
		r.Files = append(r.Files, File{Family: family})
	}
	codec := hfile.Codec(c.from.Manifest().Codec)
	versioned := slices.Contains(c.table.Families, Family{Name: family, Versioned: true})
	return WriteFile(ctx, c.to, c.table.Name, c.n, r.File(family), codec, func(out *hfile.Writer) error {
		return each(func(scanned cell.Cell) error {
			if !versioned {
				scanned.Timestamp = Timestamp // a sync in place has used the clock
			}
			return out.Append(scanned)
		})
	})
}

// EachCell hands the cells of a family in a range of keys to use, one by one.
func EachCell(ctx context.Context, r Reader, table, family string, keys KeyRange, use func(cell.Cell) error) error {
	scanner, err := r.Scan(ctx, table, family, keys)
	if err != nil {
		return err
	}
	return Drain(scanner, use)
}

// Drain hands the cells of a scanner to use, one by one, and closes it.
func Drain(scanner cell.Scanner, use func(cell.Cell) error) (err error) {
	defer scanner.Close()
	var batch cell.Batch
	for err = scanner.Read(&batch); err == nil; err = scanner.Read(&batch) {
		for i := range batch.Len() {
			if err := use(batch.Cell(i)); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// WriteFile has fill add the cells of a new file of range number n, and gives f its name and sizes.
func WriteFile(ctx context.Context, to Stage, table string, n int, f *File, codec hfile.Codec, fill func(*hfile.Writer) error) error {
	return stageFile(ctx, to, table, n, f, func(w io.Writer) error {
		out := hfile.NewWriter(w, f.Family, hfile.Options{Codec: codec})
		if err := fill(out); err != nil {
			return err
		}
		f.Cells = out.Cells()
		return out.Close()
	})
}

// stageFile has write fill a new file, and gives f its name and size.
func stageFile(ctx context.Context, to Stage, table string, n int, f *File, write func(io.Writer) error) error {
	file, name, err := to.Create(table, f.Family, n)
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
