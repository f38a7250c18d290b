package row

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/rowfold/rowfold/schema"
)

// AppendFloat appends the canonical text of a float of 32 or 64 bits.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// Unmix returns the kind and the canonical form of one value of a schema.Mixed column.
func Unmix(value []byte) (schema.Kind, []byte) {
	if n := len(value); n >= 2 && value[n-1] == '\'' {
		if value[0] == '\'' {
			return schema.Text, bytes.ReplaceAll(value[1:n-1:n-1], []byte("''"), []byte("'"))
		}
		if n >= 3 && value[0] == 'X' {
			if raw, err := hex.AppendDecode([]byte{}, value[2:n-1]); err == nil {
				return schema.Binary, raw
			}
		}
	}
	if bytes.ContainsAny(value, ".eIN") {
		return schema.Float, value
	}
	return schema.Int, value
}

// AppendJSON appends a canonical value as JSON: integers and finite floats are numbers, booleans are
// booleans, binary is base64, NULL is null, and all else is a string.
func AppendJSON(dst []byte, kind schema.Kind, value []byte) []byte {
	if value == nil {
		return append(dst, "null"...)
	}
	switch kind {
	case schema.Mixed:
		kind, value = Unmix(value)
		if value == nil {
			value = []byte{}
		}
		return AppendJSON(dst, kind, value)
	case schema.Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
	case schema.Bool:
		if string(value) == "true" || string(value) == "false" {
			return append(dst, value...)
		}
	case schema.Int, schema.Float:
		if isNumber(value) {
			return append(dst, value...)
		}
	}
	return AppendJSONString(dst, value)
}

// isNumber reports whether text is a number by JSON's grammar. A cell that an application wrote may not be.
func isNumber(text []byte) bool {
	i := 0
	take := func(a, b byte) bool {
		found := i < len(text) && (text[i] == a || text[i] == b)
		if found {
			i++
		}
		return found
	}
	digits := func() bool {
		start := i
		for i < len(text) && text[i]-'0' <= 9 {
			i++
		}
		return i > start
	}
	take('-', '-')
	if !take('0', '0') && !digits() || take('.', '.') && !digits() {
		return false
	}
	if take('e', 'E') {
		take('+', '-')
		return digits() && i == len(text)
	}
	return i == len(text)
}

// AppendJSONString appends text as a JSON string. A byte that is not UTF-8 becomes a lone surrogate
// from \udc80 to \udcff, from which it can be recovered.
func AppendJSONString(dst, text []byte) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c >= utf8.RuneSelf {
			if _, size := utf8.DecodeRune(text[i:]); size > 1 {
				i += size - 1
				continue
			}
		} else if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, text[copied:i]...)
		copied = i + 1
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		default:
			dst = append(dst, '\\', 'u', 'd', 'c', digits[c>>4], digits[c&15])
		}
	}
	return append(append(dst, text[copied:]...), '"')
}
