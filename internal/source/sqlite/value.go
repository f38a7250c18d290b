package sqlite

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// classes is a set of storage classes.
type classes uint8

const (
	integers = classes(1) << sqlite3.INTEGER
	reals    = classes(1) << sqlite3.FLOAT
	texts    = classes(1) << sqlite3.TEXT
	blobs    = classes(1) << sqlite3.BLOB
	nulls    = classes(1) << sqlite3.NULL
	mixed    = integers | reals | texts | blobs | nulls
)

// classesOf returns what a column of a kind can hold.
func classesOf(kind schema.Kind) classes {
	switch kind {
	case schema.Int:
		return integers | nulls
	case schema.Float:
		return integers | reals | nulls
	case schema.Binary:
		return blobs | nulls
	case schema.Mixed:
		return mixed
	}
	return texts | nulls
}

// appendValue adds the value of column i, which has this class, to a row.
func appendValue(dst []byte, s *sqlite3.Stmt, i int, class sqlite3.Datatype, allowed classes) []byte {
	start := len(dst)
	switch class {
	case sqlite3.INTEGER:
		return source.Enclose(strconv.AppendInt(append(dst, 0), s.ColumnInt64(i), 10), start)
	case sqlite3.FLOAT:
		dst = row.AppendFloat(append(dst, 0), s.ColumnFloat(i), 64)
		if allowed == mixed && !bytes.ContainsAny(dst[start+1:], ".eI") {
			dst = append(dst, ".0"...)
		}
		return source.Enclose(dst, start)
	case sqlite3.TEXT:
		text := s.ColumnRawText(i)
		if allowed == mixed {
			return row.AppendString(dst, source.Quote("'", string(text)))
		}
		return append(row.AppendLength(dst, len(text)), text...)
	case sqlite3.BLOB:
		blob := s.ColumnRawBlob(i)
		if allowed == mixed {
			return fmt.Appendf(row.AppendLength(dst, 2*len(blob)+3), "X'%X'", blob)
		}
		return append(row.AppendLength(dst, len(blob)), blob...)
	}
	return append(dst, row.Null)
}

// contents is what a column holds.
type contents struct {
	classes     classes
	least, most int64 // of its integers and 0
}

// typeOf returns the type of a column from its contents, or if it has none, from its declaration.
func typeOf(declared, collation string, held contents) schema.Type {
	const exact = 1 << 53 // up to here, every integer is a float
	name := strings.ToUpper(declared)
	has := func(part string) bool { return strings.Contains(name, part) }
	found := held.classes &^ nulls
	if found == 0 {
		found = declaredClass(has)
	}
	t := schema.Type{Declared: declared}
	switch {
	case found == integers:
		t.Kind, t.Digits, t.Bits = schema.Int, 19, 64
		if isNarrow(name) && held.least >= -1<<31 && held.most < 1<<31 {
			t.Digits, t.Bits = 10, 32
		}
	case found&^integers == reals && held.least >= -exact && held.most <= exact:
		t.Kind, t.Bits, t.Loose = schema.Float, 64, true
	case found == texts:
		t.Kind, t.Collation, t.Loose = schema.Text, collation, !strings.EqualFold(collation, "BINARY")
		t.Large = has("CLOB") || has("JSON")
	case found == blobs:
		t.Kind, t.Large = schema.Binary, true
	default:
		t.Kind, t.Collation, t.Loose = schema.Mixed, collation, true
	}
	return t
}

// declaredClass follows SQLite's rules of affinity, and takes dates for the text that they usually are.
func declaredClass(has func(string) bool) classes {
	switch {
	case has("INT"), has("BOOL"):
		return integers
	case has("CHAR"), has("CLOB"), has("TEXT"):
		return texts
	case has("BLOB"), has("BINARY"):
		return blobs
	case has("REAL"), has("FLOAT"), has("DOUBLE"), has("NUM"), has("DEC"):
		return reals
	}
	return texts
}

// isNarrow reports whether a declared type has at most 32 bits in standard SQL.
func isNarrow(declared string) bool {
	for _, word := range strings.FieldsFunc(declared, func(r rune) bool { return r == ' ' || r == '(' }) {
		switch word {
		case "BIG":
			return false
		case "INT", "INTEGER", "INT2", "INT4", "TINYINT", "SMALLINT", "MEDIUMINT", "BOOL", "BOOLEAN":
			return true
		}
	}
	return false
}
