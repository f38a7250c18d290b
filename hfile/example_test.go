package hfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/hfile"
)

func Example() {
	var file bytes.Buffer
	w := hfile.NewWriter(&file, "exam", hfile.Options{Codec: hfile.Snappy})
	columns := hfile.NewColumns([]string{"passed", "failed"})
	school := []byte("0000000078")
	err := errors.Join(
		w.AppendColumns(school, []byte("1#"), 1, columns, [][]byte{[]byte("35"), []byte("2")}),
		w.AppendColumns(school, []byte("2#"), 1, columns, [][]byte{[]byte("41"), nil}),
		w.Close(),
	)
	if err != nil {
		log.Fatal(err)
	}

	r, err := hfile.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	var row cell.Batch
	if err := r.Get(school, &row); err != nil {
		log.Fatal(err)
	}
	for i := range row.Len() {
		c := row.Cell(i)
		fmt.Printf("%s = %s\n", c.Qualifier, c.Value)
	}
	// Output:
	// 1#failed = 2
	// 1#passed = 35
	// 2#passed = 41
}
