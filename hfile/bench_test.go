package hfile

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/cell"
)

var tpch = flag.String("tpch", "", "a `folder` from: tpchgen-cli -s 0.002 --tables orders,lineitem")

// passes is how often a file repeats the rows, so that they can be few enough to stay in the cache, as a batch does.
const passes = 20

// sample is a TPC-H table as it is folded: lineitem's rows lie under their order's key.
type sample struct {
	name    string
	columns *Columns
	rows    []sampleRow
	cells   int
}

type sampleRow struct {
	key, prefix []byte
	values      [][]byte
}

func eachSample(b *testing.B, run func(*testing.B, *sample)) {
	if *tpch == "" {
		b.Skip("needs -tpch")
	}
	for _, table := range []struct{ name, columns string }{
		{"orders", "orderkey custkey orderstatus totalprice orderdate orderpriority clerk shippriority comment"},
		{"lineitem", "orderkey partkey suppkey linenumber quantity extendedprice discount tax returnflag linestatus " +
			"shipdate commitdate receiptdate shipinstruct shipmode comment"},
	} {
		names := strings.Fields(table.columns)
		for i := range names {
			names[i] = table.name[:1] + "_" + names[i]
		}
		text, err := os.ReadFile(filepath.Join(*tpch, table.name+".tbl"))
		must(b, err)
		s := &sample{name: table.name, columns: NewColumns(names)}
		for line := range bytes.Lines(text) {
			var r sampleRow
			for range names {
				value, rest, _ := bytes.Cut(line, []byte("|"))
				r.values, line = append(r.values, value), rest
			}
			r.key = fmt.Appendf(nil, "%010s", r.values[0])
			if table.name == "lineitem" {
				r.prefix = fmt.Appendf(nil, "%010s#", r.values[3])
			}
			s.rows, s.cells = append(s.rows, r), s.cells+passes*len(names)
		}
		b.Run(s.name, func(b *testing.B) {
			run(b, s)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*s.cells), "ns/cell")
		})
	}
}

func (s *sample) write(b *testing.B, file *bytes.Buffer) {
	file.Reset()
	w := NewWriter(file, s.name, Options{})
	var key []byte
	for pass := range byte(passes) {
		for i := range s.rows {
			r := &s.rows[i]
			key = append(key[:0], r.key...)
			key[0] += pass
			if err := w.AppendColumns(key, r.prefix, 1, s.columns, r.values); err != nil {
				b.Fatal(err)
			}
		}
	}
	must(b, w.Close())
}

func BenchmarkWrite(b *testing.B) {
	eachSample(b, func(b *testing.B, s *sample) {
		var file bytes.Buffer
		s.write(b, &file)
		for b.Loop() {
			s.write(b, &file)
		}
		b.ReportMetric(float64(file.Len())/float64(s.cells), "bytes/cell")
	})
}

func BenchmarkScan(b *testing.B) {
	eachSample(b, func(b *testing.B, s *sample) {
		var file bytes.Buffer
		s.write(b, &file)
		var batch cell.Batch
		for b.Loop() {
			cells, scanner := 0, open(b, file.Bytes()).Scan(nil, nil)
			err := scanner.Read(&batch)
			for ; err == nil; err = scanner.Read(&batch) {
				cells += batch.Len()
			}
			if !errors.Is(err, io.EOF) || cells != s.cells {
				b.Fatalf("read %d of %d cells: %v", cells, s.cells, err)
			}
		}
	})
}
