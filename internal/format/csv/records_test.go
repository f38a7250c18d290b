package csv

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzRecords reads escaped values back, a byte at a time, and takes any text without a panic.
func FuzzRecords(f *testing.F) {
	f.Add("top\r\n9,end", `a"b\`)
	f.Add("", "\x00'")
	f.Add(`"open`, "x\ny")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, d := range []Escaped{{',', '\n', '"', '\\', true}, {',', '\n', '\'', '\\', false}, {1, ';', 0, '\\', false}} {
			for records := NewRecords(strings.NewReader(a+b), d); records.Next(); {
			}
			var text []byte
			want := []string{"x" + a, b + "x", "x", "x"}
			for i, value := range want {
				for _, c := range []byte(value) {
					if c != 'x' {
						text = append(text, d.Escape)
					}
					text = append(text, c)
				}
				text = append(text, []byte{d.Field, d.Line}[i%2])
			}
			var got []string
			records := NewRecords(iotest.OneByteReader(strings.NewReader(string(text))), d)
			for records.Next() {
				for _, field := range records.Fields() {
					got = append(got, string(field.Value))
				}
			}
			if records.Err() != nil || !slices.Equal(got, want) {
				t.Errorf("%q reads as %q, %v", text, got, records.Err())
			}
		}
	})
}
