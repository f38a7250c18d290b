package source

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/rowfold/rowfold/internal/row"
)

// AppendFloat adds to a row a float that a server has printed with all its digits.
func AppendFloat(dst, text []byte, bits int) ([]byte, error) {
	// A float keeps any 15 digits, or 6 if it is narrow, so a text within that is the shortest.
	safe := 15
	if bits == 32 {
		safe = 6
	}
	if len(text) <= safe && bytes.IndexByte(text, 'e') < 0 && !bytes.Contains(text, []byte(".000000")) {
		return append(append(dst, byte(len(text))), text...), nil
	}
	f, err := strconv.ParseFloat(string(text), bits)
	if err != nil {
		return dst, fmt.Errorf("the server sent a wrong number: %w", err)
	}
	return Enclose(row.AppendFloat(append(dst, 0), f, bits), len(dst)), nil
}

// Enclose completes a value of at most row.MaxShort bytes that ends dst, by writing its length into
// the byte that was kept for it at start.
func Enclose(dst []byte, start int) []byte {
	dst[start] = byte(len(dst) - start - 1)
	return dst
}
