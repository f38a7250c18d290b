package hfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/testenv"
)

// varied returns rows of several lengths, with children as columns and as versions.
func varied(rows int) (cells []cell.Cell) {
	for i := range rows {
		row := fmt.Appendf(nil, "%05d%s", i, strings.Repeat("\xfe", i%4*(1+i%101/100*100)))
		cells = append(cells, cell.Cell{Row: row, Timestamp: 1})
		for child := range i % 4 {
			for _, name := range []string{"passed", "price", "total"} {
				cells = append(cells, cell.Cell{Row: row, Qualifier: fmt.Appendf(nil, "%010d#%s", child, name), Timestamp: 1, Value: fmt.Append(nil, i%7*child)})
			}
			cells = append(cells, cell.Cell{Row: row, Qualifier: []byte("version"), Timestamp: int64(i) << (8 * child * child / 2), Value: row})
		}
	}
	slices.SortFunc(cells, cell.Compare)
	return cells
}

// printable is HBase's Bytes.toStringBinary.
func printable(data []byte) string {
	var s strings.Builder
	for _, b := range data {
		if b < ' ' || b > '~' || b == '\\' {
			fmt.Fprintf(&s, `\x%02X`, b)
		} else {
			s.WriteByte(b)
		}
	}
	return s.String()
}

func TestHBaseReadsOurFilesAndWeItsOwn(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 600<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	big := append(varied(3000),
		cell.Cell{Row: []byte("big"), Qualifier: []byte("noise"), Value: noise},
		cell.Cell{Row: []byte("big"), Qualifier: []byte("text"), Timestamp: MaxTimestamp, Value: bytes.Repeat([]byte("text "), 1<<18)})
	files := map[string][]cell.Cell{}
	var paths []string
	for _, codec := range allCodecs {
		for name, cells := range map[string][]cell.Cell{"big": big, "deep": varied(600), "empty": nil} {
			var file bytes.Buffer
			w := NewWriter(&file, "family", Options{Codec: codec})
			if name == "deep" {
				w = smallWriter(&file, codec, 100)
				w.bloom.chunkRows = 50
			}
			write(t, w, cells)
			if levels := w.trailer[fieldIndexLevels]; name == "deep" && levels < 3 {
				t.Fatalf("the deep index has %d levels", levels)
			}
			path := filepath.Join(t.TempDir(), fmt.Sprintf("%x", name+string(codec))) // as a region server names files
			must(t, os.WriteFile(path, file.Bytes(), 0o600))
			files[path], paths = cells, append(paths, path)
		}
	}
	reports := strings.Split("\n"+testenv.Java(t, filepath.Join(testenv.Root(), "hfile/testdata/HBaseFiles.java"), paths...), "\nfile ")[1:]
	if len(reports) != len(paths) {
		t.Fatalf("Java reports on %d files, want %d", len(reports), len(paths))
	}
	for i, path := range paths {
		checkReport(t, reports[i], files[path])
		for _, suffix := range []string{".NONE", ".NONE.tags", ".FAST_DIFF", ".FAST_DIFF.tags"} {
			file, err := os.ReadFile(path + suffix)
			must(t, err)
			checkReads(t, open(t, file), files[path])
		}
	}
}

func checkReport(t *testing.T, report string, cells []cell.Cell) {
	t.Helper()
	n := 0
	for line := range strings.Lines(report) {
		if middle, ok := strings.CutPrefix(line, "middle "); ok && len(cells) < 5000 {
			if row, _ := strconv.Atoi(middle[:5]); row < 280 || row > 320 {
				t.Errorf("HBase would split 600 rows at %s", middle)
			}
		}
		if !strings.HasPrefix(line, "K: ") {
			continue
		}
		c := cells[n]
		want := fmt.Sprintf("K: %s/family:%s/%d/Put/vlen=%d/seqid=0 V: %s\n", printable(c.Row), printable(c.Qualifier), c.Timestamp, len(c.Value), printable(c.Value))
		if n++; line != want {
			t.Fatalf("HBase prints %.200q, want %.200q", line, want)
		}
	}
	if n != len(cells) {
		t.Fatalf("HBase prints %d cells, want %d", n, len(cells))
	}
}

// checkReads scans a whole file, and gets some of its rows.
func checkReads(t *testing.T, r *Reader, cells []cell.Cell) {
	t.Helper()
	got, err := scan(r, nil, nil)
	must(t, err)
	same(t, got, cells)
	for i := 0; i < len(cells); i += 1 + len(cells)/40 {
		for _, row := range [][]byte{cells[i].Row, successor(cells[i].Row)} {
			got, err := get(r, row)
			must(t, err)
			same(t, got, between(cells, row, successor(row)))
		}
	}
}

func TestFilesFromHudi(t *testing.T) {
	t.Parallel()
	for name, count := range map[string]int{
		"13_16KB_GZ_20000_fake_first_key": 20000, "13_1KB_GZ_10000_large_keys_deep_index": 10000,
		"13_1KB_GZ_20000_large_keys": 20000, "9_16KB_GZ_20000": 20000, "9_16KB_GZ_200_20_non_unique": 4200,
		"9_16KB_NONE_5000": 5000, "9_512KB_GZ_20000": 20000, "9_64KB_NONE_5000": 5000, "9_no_entry": 0,
	} {
		file, err := os.ReadFile(filepath.Join(testenv.SharedData(t), "formats/hfile/hudi_1_0_hbase_2_4_"+name+".hfile"))
		must(t, err)
		r := open(t, file)
		cells, err := scan(r, nil, nil)
		must(t, err)
		if len(cells) != count {
			t.Fatalf("%s has %d cells, want %d", name, len(cells), count)
		}
		for i, c := range cells {
			if strings.HasSuffix(name, "non_unique") {
				i /= 21
			}
			if number := fmt.Sprintf("%09d", i); !bytes.Contains(c.Row, []byte(number)) || !bytes.HasPrefix(c.Value, []byte("hudi-value-"+number)) {
				t.Fatalf("%s: entry %d is %q = %q", name, i, c.Row, c.Value)
			}
		}
		checkReads(t, r, cells)
	}
}
