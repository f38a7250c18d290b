package join

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/rowfold/rowfold/internal/format/codec"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// spelling returns one form for all the ways to write a value: a part of the value, or text that it
// appends to room, which is empty. It returns what it cannot read as it is.
type spelling func(room, value []byte) []byte

const maxSpellings = 3

// spellings returns the steps that make a column's values comparable with those of another. Two plain texts need none.
func spellings(own, other schema.Type, numeric bool) (steps []spelling) {
	either := func(is func(schema.Type) bool) bool { return is(own) || is(other) }
	has := func(kinds ...schema.Kind) bool {
		return slices.Contains(kinds, own.Kind) || slices.Contains(kinds, other.Kind)
	}
	if unwrap := unwrapping(own); unwrap != nil {
		steps = append(steps, unwrap)
	}
	if either(isPadded) && own.Kind != schema.Binary {
		steps = append(steps, func(_, value []byte) []byte { return bytes.TrimRight(value, " ") })
	}
	switch {
	case either(isUUID) && own.Kind == schema.Binary:
		return append(steps, hex.AppendEncode)
	case either(isUUID):
		return append(steps, spellUUID)
	case own.Kind == schema.Binary:
	case other.Kind == schema.Binary:
		return append(steps, spellBytes)
	case has(schema.Bool):
		return append(steps, spellBool)
	case has(schema.Date, schema.DateTime, schema.Instant):
		instant := has(schema.Instant)
		return append(steps, func(room, value []byte) []byte { return spellMoment(room, value, instant) })
	case has(schema.Time):
		return append(steps, appendClock)
	case own.Kind == schema.Int:
	case numeric || either(isNumber):
		return append(steps, spellNumber)
	}
	return steps
}

func isNumber(t schema.Type) bool {
	return t.Kind == schema.Int || t.Kind == schema.Decimal || t.Kind == schema.Float || t == codec.Numbers()
}

func isUUID(t schema.Type) bool { return t.Kind == schema.Text && t.Declared == "uuid" }

// isPadded reports PostgreSQL's char(n).
func isPadded(t schema.Type) bool {
	return t.Loose && (strings.HasPrefix(t.Declared, "character(") || t.Declared == "bpchar")
}

// unwrapping returns what makes plain text of a type's values, if they are SQL literals or JSON.
func unwrapping(t schema.Type) spelling {
	switch {
	case t.Kind == schema.Mixed:
		return unwrapLiteral
	case codec.IsNested(t):
		return unwrapJSON
	}
	return nil
}

func unwrapLiteral(room, literal []byte) []byte {
	switch kind, value := row.Unmix(literal); kind {
	case schema.Binary:
		return spellHex(room, value)
	case schema.Float:
		return bytes.TrimSuffix(value, []byte(".0"))
	default:
		return value
	}
}

func unwrapJSON(room, value []byte) []byte {
	if bytes.HasPrefix(value, []byte{'"'}) {
		if text, err := jsontext.AppendUnquote(room, value); err == nil {
			return text
		}
	}
	return value
}

func spellHex(room, value []byte) []byte { return hex.AppendEncode(append(room, `\x`...), value) }

// spellBytes decodes \x00ff and 0x00FF.
func spellBytes(room, value []byte) []byte {
	if len(value) >= 2 && (value[0] == '\\' || value[0] == '0') && value[1] == 'x' {
		if raw, err := hex.AppendDecode(room, value[2:]); err == nil {
			return raw
		}
	}
	return value
}

func spellUUID(room, value []byte) []byte {
	if id, err := uuid.ParseBytes(value); err == nil {
		return hex.AppendEncode(room, id[:])
	}
	return value
}

func isOneOf(value []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(value) && strings.EqualFold(word, string(value)) })
}

func spellBool(room, value []byte) []byte {
	switch {
	case isOneOf(value, "true", "t", "1", "yes", "y"):
		return append(room, '1')
	case isOneOf(value, "false", "f", "0", "no", "n"):
		return append(room, '0')
	}
	return value
}

// cutDigits splits text after the digits that it begins with.
func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// spellNumber writes a number with no needless sign or zero, and with an exponent only if it is very large or small.
func spellNumber(room, value []byte) []byte {
	const maxPlain = 40
	number := value
	if len(value) > 0 && (value[0] == '-' || value[0] == '+') {
		if number = value[1:]; value[0] == '-' {
			room = append(room, '-')
		}
	}
	whole, rest := cutDigits(number)
	if n := len(whole); n == len(value) && n > 0 && n <= maxPlain && whole[0] != '0' {
		return value
	}
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	point := len(whole)
	switch {
	case point+len(fraction) == 0 && isOneOf(number, "inf", "infinity"):
		return append(room, "Infinity"...)
	case point+len(fraction) == 0:
		return value
	case len(rest) > 0:
		exponent, err := strconv.ParseInt(string(rest[1:]), 10, 31)
		if err != nil || rest[0] != 'e' && rest[0] != 'E' {
			return value
		}
		point += int(exponent)
	}
	var buffer [64]byte
	all := append(append(buffer[:0], whole...), fraction...)
	digits := bytes.TrimLeft(all, "0")
	point -= len(all) - len(digits)
	const zeros = "0000000000000000000000000000000000000000"
	switch digits = bytes.TrimRight(digits, "0"); {
	case len(digits) == 0:
		return append(room[:0], '0')
	case max(point, -point) > maxPlain:
		return strconv.AppendInt(append(append(append(room, '.'), digits...), 'e'), int64(point), 10)
	case point <= 0:
		return append(append(append(room, "0."...), zeros[:-point]...), digits...)
	case point >= len(digits):
		return append(append(room, digits...), zeros[:point-len(digits)]...)
	}
	return append(append(append(room, digits[:point]...), '.'), digits[point:]...)
}

// appendClock appends a time of day with two digits for the hour, with seconds, and with no needless zero after them.
func appendClock(dst, clock []byte) []byte {
	if bytes.IndexByte(clock, ':') == 1 {
		dst = append(dst, '0')
	}
	switch colons := bytes.Count(clock, []byte{':'}); {
	case colons == 1:
		return append(append(dst, clock...), ":00"...)
	case colons == 2 && bytes.IndexByte(clock, '.') > 0:
		clock = bytes.TrimSuffix(bytes.TrimRight(clock, "0"), []byte{'.'})
	}
	return append(dst, clock...)
}

// spellMoment writes a date and a time of ISO 8601 as a DateTime, and a date as its midnight. Only an instant can be moved to UTC.
func spellMoment(room, value []byte, instant bool) []byte {
	const date = len(time.DateOnly)
	switch {
	case len(value) < date || value[4] != '-':
		return value
	case len(value) == date || string(value[date:]) == " BC":
		return append(append(append(room, value[:date]...), " 00:00:00"...), value[date:]...)
	case value[date] != ' ' && value[date] != 'T':
		return value
	}
	clock, zone := bytes.TrimSuffix(value[date+1:], []byte(" UTC")), []byte(nil)
	if i := bytes.IndexAny(clock, "Z+-"); i >= 0 {
		clock, zone = bytes.TrimRight(clock[:i], " "), clock[i:]
	}
	moment := appendClock(append(append(room, value[:date]...), ' '), clock)
	if len(bytes.Trim(zone, "Z+-0:")) == 0 {
		return moment
	}
	offset := "-07:00"
	if bytes.IndexByte(zone, ':') < 0 {
		offset = "-0700"[:min(len(zone), 5)]
	}
	t, err := time.Parse(time.DateTime+offset, string(append(moment, zone...)))
	if err != nil || !instant {
		return value
	}
	return t.UTC().AppendFormat(room, time.DateTime+".999999999")
}
