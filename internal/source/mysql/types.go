package mysql

import (
	"math"
	"strconv"
	"strings"

	"github.com/rowfold/rowfold/schema"
)

// typeOf returns the type of a column from its description in information_schema.
func typeOf(declared, collation string, precision, scale int) schema.Type {
	t := schema.Type{Declared: declared}
	integer := func(bits, digits int) {
		t.Kind, t.Bits, t.Digits, t.Unsigned = schema.Int, bits, digits, strings.Contains(declared, "unsigned")
	}
	switch name := typeName(declared); name {
	case "tinyint":
		integer(8, 3)
	case "smallint":
		integer(16, 5)
	case "mediumint":
		integer(24, 8)
	case "int":
		integer(32, 10)
	case "bigint":
		if integer(64, 19); t.Unsigned {
			t.Digits = 20
		}
	case "year":
		integer(16, 5)
	case "bit":
		t.Kind, t.Unsigned = schema.Int, true
		for t.Bits = 8; t.Bits < precision; {
			t.Bits *= 2
		}
		t.Digits = len(strconv.FormatUint(math.MaxUint64>>(64-t.Bits), 10))
	case "decimal":
		t.Kind, t.Digits, t.Scale, t.Loose = schema.Decimal, precision, scale, true
	case "float":
		t.Kind, t.Bits, t.Loose = schema.Float, 32, true
	case "double":
		t.Kind, t.Bits, t.Loose = schema.Float, 64, true
	case "date":
		t.Kind = schema.Date
	case "time":
		t.Kind = schema.Time
	case "datetime":
		t.Kind = schema.DateTime
	case "timestamp":
		t.Kind = schema.Instant
	case "uuid", "inet4", "inet6":
		t.Kind = schema.Text
	case "json":
		t.Kind, t.Large, t.Loose = schema.Text, true, true
	default:
		if t.Kind = schema.Binary; collation != "" && collation != "binary" { // geometry and vectors are bytes too
			t.Kind, t.Collation = schema.Text, collation
			t.Loose = !isUTF8(charset(collation)) || !strings.HasSuffix(collation, "_nopad_bin") && collation != "utf8mb4_0900_bin"
		}
		t.Large = strings.HasSuffix(name, "text") || strings.HasSuffix(name, "blob")
	}
	return t
}

// typeName returns the first word of a declared type.
func typeName(declared string) string {
	return declared[:strings.IndexAny(declared+" ", " (")]
}

// hasFraction reports whether a declared time has fractions of a second.
func hasFraction(declared string) bool { return strings.Contains(declared, "(") }

func charset(collation string) string {
	name, _, _ := strings.Cut(collation, "_")
	return name
}

// isUTF8 reports whether text in a character set, or a value that has none, needs no conversion.
func isUTF8(charset string) bool {
	return charset == "" || charset == "ascii" || strings.HasPrefix(charset, "utf8")
}

// mayLackUnicode reports whether a type's character set can hold characters that Unicode lacks.
func mayLackUnicode(t schema.Type) bool {
	set := charset(t.Collation)
	return !isUTF8(set) && !strings.HasPrefix(set, "utf") && set != "ucs2" && set != "latin1"
}
