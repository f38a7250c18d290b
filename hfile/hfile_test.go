package hfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/cell"
	"pgregory.net/rapid"
)

var allCodecs = []Codec{None, Snappy, Gzip}

// smallWriter makes tiny blocks, so that few cells give a deep index and many Bloom chunks.
func smallWriter(w io.Writer, codec Codec, blockSize int) *Writer {
	writer := NewWriter(w, "family", Options{Codec: codec})
	writer.data.blockSize, writer.index.blockSize, writer.bloom.chunkRows = blockSize, 1, 5
	return writer
}

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func write(t failer, w *Writer, cells []cell.Cell) {
	t.Helper()
	for _, c := range cells {
		must(t, w.Append(c))
	}
	must(t, w.Close())
}

func open(t failer, file []byte) *Reader {
	t.Helper()
	r, err := Open(bytes.NewReader(file), int64(len(file)))
	must(t, err)
	return r
}

func appendCells(cells []cell.Cell, b *cell.Batch) []cell.Cell {
	own := cell.Batch{Data: bytes.Clone(b.Data), Refs: b.Refs}
	for i := range own.Len() {
		cells = append(cells, own.Cell(i))
	}
	return cells
}

func scan(r *Reader, start, stop []byte) (cells []cell.Cell, err error) {
	s := r.Scan(start, stop)
	defer s.Close()
	var b cell.Batch
	for {
		if err := s.Read(&b); errors.Is(err, io.EOF) {
			return cells, nil
		} else if err != nil {
			return cells, err
		}
		for i := 1; i < b.Len(); i++ {
			if now, before := b.Refs[i].Row, b.Refs[i-1].Row; now != before && bytes.Equal(b.Bytes(now), b.Bytes(before)) {
				return cells, errors.New("one row has two spans")
			}
		}
		cells = appendCells(cells, &b)
	}
}

func get(r *Reader, row []byte) ([]cell.Cell, error) {
	var b cell.Batch
	err := r.Get(row, &b)
	return appendCells(nil, &b), err
}

func between(cells []cell.Cell, start, stop []byte) []cell.Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c cell.Cell) bool {
		return bytes.Compare(c.Row, start) < 0 || len(stop) > 0 && bytes.Compare(c.Row, stop) >= 0
	})
}

func same(t failer, got, want []cell.Cell) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if cell.Compare(got[i], want[i]) != 0 || !bytes.Equal(got[i].Value, want[i].Value) {
			t.Fatalf("cell %d is %s = %.80q, want %s = %.80q", i, describe(&got[i]), got[i].Value, describe(&want[i]), want[i].Value)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d cells, want %d", len(got), len(want))
	}
}

// text draws bytes that often share a prefix, with lengths around each limit of the quick paths.
func text(least int) *rapid.Generator[[]byte] {
	return rapid.Custom(func(t *rapid.T) []byte {
		run := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 6, 14, 30, 62, 100, 126, 255, 300}).Draw(t, "run")
		end := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 'b', 0x80, 0xff}), least, 3).Draw(t, "end")
		return append(bytes.Repeat([]byte{'a'}, run), end...)
	})
}

func timestamps() *rapid.Generator[int64] {
	return rapid.OneOf(rapid.Just[int64](1), rapid.Int64Range(0, 600), rapid.Int64Range(0, MaxTimestamp))
}

func drawCells(t *rapid.T) (cells []cell.Cell) {
	for _, row := range rapid.SliceOfN(text(1), 0, 60).Draw(t, "rows") {
		for _, qualifier := range rapid.SliceOfN(text(0), 1, 12).Draw(t, "qualifiers") {
			for _, timestamp := range rapid.SliceOfN(timestamps(), 1, 3).Draw(t, "timestamps") {
				cells = append(cells, cell.Cell{Row: row, Qualifier: qualifier, Timestamp: timestamp, Value: text(0).Draw(t, "value")})
			}
		}
	}
	slices.SortFunc(cells, cell.Compare)
	return slices.CompactFunc(cells, func(a, b cell.Cell) bool { return cell.Compare(a, b) == 0 })
}

func blockSizes() *rapid.Generator[int] { return rapid.SampledFrom([]int{1, 200, 3000, dataBlockSize}) }

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := drawCells(t)
		var file bytes.Buffer
		w := smallWriter(&file, rapid.SampledFrom(allCodecs).Draw(t, "codec"), blockSizes().Draw(t, "block"))
		write(t, w, cells)
		if w.Cells() != int64(len(cells)) {
			t.Fatalf("Cells() = %d, want %d", w.Cells(), len(cells))
		}
		r := open(t, file.Bytes())
		if n := len(cells); n > 0 && (!bytes.Equal(r.FirstRow(), cells[0].Row) || !bytes.Equal(r.LastRow(), cells[n-1].Row)) {
			t.Fatalf("the rows run from %q to %q", r.FirstRow(), r.LastRow())
		}
		got, err := scan(r, nil, nil)
		must(t, err)
		same(t, got, cells)
		for range 5 {
			start, stop := text(0).Draw(t, "start"), text(0).Draw(t, "stop")
			got, err = scan(r, start, stop)
			must(t, err)
			same(t, got, between(cells, start, stop))
			if len(cells) > 0 && rapid.Bool().Draw(t, "present") {
				start = rapid.SampledFrom(cells).Draw(t, "cell").Row
			}
			got, err = get(r, start)
			must(t, err)
			same(t, got, between(cells, start, successor(start)))
		}
	})
}

func TestAppendColumnsWritesWhatAppendDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.Map(text(0), func(b []byte) string { return string(b) }), 0, 20, rapid.ID).Draw(t, "names")
		columns, blockSize := NewColumns(names), blockSizes().Draw(t, "block")
		var quick, plain bytes.Buffer
		var cells []cell.Cell
		w := smallWriter(&quick, Snappy, blockSize)
		rowStart, prefixStart := text(0).Draw(t, "row"), text(0).Draw(t, "prefix")
		for i := range rapid.IntRange(0, 30).Draw(t, "children") {
			row, prefix := fmt.Appendf(nil, "%s%02d", rowStart, i/3), fmt.Appendf(nil, "%s%d#", prefixStart, i%3)
			timestamp, values := timestamps().Draw(t, "timestamp"), make([][]byte, len(names))
			for j, name := range names {
				if spare := rapid.SampledFrom([]int{-1, 0, 64, 64}).Draw(t, "spare"); spare >= 0 {
					value := text(0).Draw(t, "value")
					values[j] = append(value, strings.Repeat("?", spare)...)[: len(value) : len(value)+spare]
					cells = append(cells, cell.Cell{Row: row, Qualifier: slices.Concat(prefix, []byte(name)), Timestamp: timestamp, Value: value})
				}
			}
			must(t, w.AppendColumns(row, prefix, timestamp, columns, values))
		}
		must(t, w.Close())
		slices.SortFunc(cells, cell.Compare)
		got, err := scan(open(t, quick.Bytes()), nil, nil)
		must(t, err)
		same(t, got, cells)
		write(t, smallWriter(&plain, Snappy, blockSize), cells)
		if !bytes.Equal(quick.Bytes(), plain.Bytes()) {
			t.Fatalf("the files differ")
		}
	})
}
