package hfile

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/rowfold/rowfold/cell"
)

func TestHashesAreHBases(t *testing.T) {
	for row, want := range map[string]rowHash{
		"abcdefg":                        {0xf9a1cef3, 0x1a6248d3},
		"\x01\x02\x03\x04\x80\xfe\xff":   {0x0594bdcf, 0x28c9b4f1},
		"Four score and seven years ago": {0x84e1bbc2, 0x5f1d1eff},
	} {
		if got := hashRow([]byte(row)); got != want {
			t.Errorf("hashRow(%q) = %x, want %x", row, got, want)
		}
	}
}

type countingReader struct {
	io.ReaderAt
	reads, bytes int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.reads, r.bytes = r.reads+1, r.bytes+len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestGetReadsLittle(t *testing.T) {
	const rows = 200_000
	key := func(i int) []byte { return fmt.Appendf(nil, "%010d", i) }
	var file bytes.Buffer
	w := NewWriter(&file, "f", Options{Codec: None})
	w.data.blockSize = 256
	for i := range rows {
		must(t, w.Append(cell.Cell{Row: key(2 * i), Value: key(i)}))
	}
	must(t, w.Close())

	counter := &countingReader{ReaderAt: bytes.NewReader(file.Bytes())}
	r, err := Open(counter, int64(file.Len()))
	must(t, err)
	got, err := get(r, key(rows))
	must(t, err)
	same(t, got, []cell.Cell{{Row: key(rows), Value: key(rows / 2)}})
	if counter.reads > 4 || counter.bytes > 256<<10 {
		t.Errorf("one row of %d bytes took %d reads of %d bytes", file.Len(), counter.reads, counter.bytes)
	}
	counter.reads = 0
	for i := range 10_000 {
		got, err = get(r, key(2*i+1))
		must(t, err)
		same(t, got, nil)
	}
	if counter.reads > 150 {
		t.Errorf("10,000 absent rows took %d reads", counter.reads)
	}
}
