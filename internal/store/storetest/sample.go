package storetest

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/hfile"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/schema"
)

// Table is the contents of a target table.
type Table struct {
	Name   string
	Splits []string
	// Families holds the cells in order. A family whose name starts with "v" is versioned.
	Families map[string][]cell.Cell
}

// Cell makes a cell from text.
func Cell(row, qualifier string, timestamp int64, value string) cell.Cell {
	return cell.Cell{Row: []byte(row), Qualifier: []byte(qualifier), Timestamp: timestamp, Value: []byte(value)}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write stages the files of some tables, and returns their manifest.
func Write(t testing.TB, stage store.Stage, tables ...Table) *store.Manifest {
	t.Helper()
	m := &store.Manifest{
		Created: time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC),
		Schema:  &schema.Schema{},
		Plan:    []byte(`{"database":"é"}`),
		Codec:   string(hfile.Snappy),
		Rows:    map[string]row.Digest{"source": {Count: 2, Sum: row.Hash{Hi: 1 << 63, Lo: 7}}},
	}
	for _, table := range tables {
		staged := store.Table{Name: table.Name, Ranges: []store.Range{{}}}
		for _, split := range table.Splits {
			staged.Ranges = append(staged.Ranges, store.Range{Start: []byte(split)})
		}
		for _, family := range slices.Sorted(maps.Keys(table.Families)) {
			staged.Families = append(staged.Families, store.Family{Name: family, Versioned: family[0] == 'v'})
			for n := range staged.Ranges {
				if cells := within(table.Families[family], staged.Keys(n)); len(cells) > 0 {
					staged.Ranges[n].Files = append(staged.Ranges[n].Files, writeFile(t, stage, table.Name, family, n, cells))
				}
			}
		}
		m.Tables = append(m.Tables, staged)
	}
	return m
}

func writeFile(t testing.TB, stage store.Stage, table, family string, n int, cells []cell.Cell) store.File {
	t.Helper()
	var data bytes.Buffer
	w := hfile.NewWriter(&data, family, hfile.Options{})
	for _, c := range cells {
		Must(t, w.Append(c))
	}
	Must(t, w.Close())
	file, name, err := stage.Create(table, family, n)
	Must(t, err)
	size, err := data.WriteTo(file)
	Must(t, errors.Join(err, file.Close()))
	return store.File{Family: family, Name: name, Bytes: size, Cells: w.Cells(), Digest: row.Digest{Count: w.Cells()}}
}

// Load stages and loads some tables, and leaves the stage open. It is aborted when the test ends.
func Load(t testing.TB, s store.Store, replace bool, tables ...Table) (store.Stage, store.Reader) {
	t.Helper()
	stage, err := s.Stage(t.Context(), replace)
	Must(t, err)
	t.Cleanup(func() { Must(t, stage.Abort()) })
	r, err := stage.Load(t.Context(), Write(t, stage, tables...))
	Must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return stage, r
}

// Commit makes some tables all that the store holds.
func Commit(t testing.TB, s store.Store, replace bool, tables ...Table) {
	t.Helper()
	stage, _ := Load(t, s, replace, tables...)
	Must(t, stage.Commit(t.Context()))
}

// Open reads what was committed, until the test ends.
func Open(t testing.TB, s store.Store) store.Reader {
	t.Helper()
	r, err := s.Open(t.Context())
	Must(t, err)
	t.Cleanup(func() { Must(t, r.Close()) })
	return r
}

// Scan returns the cells of a range.
func Scan(t testing.TB, r store.Reader, table, family string, keys store.KeyRange) (cells []cell.Cell, err error) {
	t.Helper()
	scanner, err := r.Scan(t.Context(), table, family, keys)
	if err != nil {
		return nil, err
	}
	defer func() { Must(t, scanner.Close()) }()
	var b cell.Batch
	for {
		if err := scanner.Read(&b); errors.Is(err, io.EOF) {
			return cells, nil
		} else if err != nil {
			return cells, err
		}
		if b.Len() == 0 {
			t.Fatal("Read returned neither a cell nor an error")
		}
		cells = append(cells, cellsOf(&cell.Batch{Data: bytes.Clone(b.Data), Refs: b.Refs})...)
	}
}

// Holds checks that a reader serves these tables and no others.
func Holds(t testing.TB, r store.Reader, tables ...Table) {
	t.Helper()
	if got := len(r.Manifest().Tables); got != len(tables) {
		t.Fatalf("the manifest has %d tables, want %d", got, len(tables))
	}
	for _, table := range tables {
		for family, want := range table.Families {
			got, err := Scan(t, r, table.Name, family, store.KeyRange{})
			Must(t, err)
			same(t, table.Name+":"+family, got, want)
		}
	}
}

func cellsOf(b *cell.Batch) (cells []cell.Cell) {
	for i := range b.Len() {
		cells = append(cells, b.Cell(i))
	}
	return cells
}

// within returns the part of some sorted cells that lies in a range.
func within(cells []cell.Cell, keys store.KeyRange) []cell.Cell {
	find := func(key []byte) int {
		n, _ := slices.BinarySearchFunc(cells, key, func(c cell.Cell, key []byte) int { return bytes.Compare(c.Row, key) })
		return n
	}
	if len(keys.Stop) > 0 {
		cells = cells[:find(keys.Stop)]
	}
	return cells[find(keys.Start):]
}

func same(t testing.TB, what string, got, want []cell.Cell) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if g, w := got[i], want[i]; cell.Compare(g, w) != 0 || !bytes.Equal(g.Value, w.Value) {
			t.Fatalf("%s: cell %d is %.60q %.60q @%d = %.60q, want %.60q %.60q @%d = %.60q",
				what, i, g.Row, g.Qualifier, g.Timestamp, g.Value, w.Row, w.Qualifier, w.Timestamp, w.Value)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: got %d cells, want %d", what, len(got), len(want))
	}
}
