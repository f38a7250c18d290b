package row

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rowfold/rowfold/schema"
)

// ParseLiteral returns the canonical form of a value as a user types it in SQL, with or without quotes.
func ParseLiteral(t schema.Type, typed string) ([]byte, error) {
	text, quoted := unquote(typed)
	var value, example string
	var ok bool
	switch t.Kind {
	case schema.Int:
		digits, base := strings.TrimSpace(text), 10
		if bits, found := strings.CutPrefix(strings.ToLower(digits), "b'"); found {
			digits, base = strings.TrimSuffix(bits, "'"), 2
		}
		var n *big.Int
		if n, ok = new(big.Int).SetString(digits, base); ok {
			value = n.String()
		}
		example = "an integer"
	case schema.Decimal:
		value = strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(text), "+"), "E", "e")
		ok, example = regexp.MustCompile(`^(-?((\d+\.?\d*|\.\d+)(e[-+]?\d{1,4})?|Infinity)|NaN)$`).MatchString(value), "a number such as 12.50"
	case schema.Float:
		bits := cmp.Or(t.Bits, 64)
		f, err := strconv.ParseFloat(strings.TrimSpace(text), bits)
		value, ok, example = string(AppendFloat(nil, f, bits)), err == nil, "a number"
	case schema.Bool:
		b, err := strconv.ParseBool(text)
		value, ok, example = strconv.FormatBool(b), err == nil, "true or false"
	case schema.Binary:
		if value, ok = unhex(text); !ok {
			value, ok = text, true
		}
	case schema.Date, schema.DateTime, schema.Instant, schema.Time:
		value, ok = parseTemporal(t.Kind, strings.TrimSpace(text))
		example = map[schema.Kind]string{schema.Date: "a date such as 2024-12-31", schema.Time: "a time such as 23:59:00"}[t.Kind]
		if example == "" {
			example = "a date and time such as '2024-12-31 23:59:00'"
		}
	case schema.Mixed:
		value, ok = parseMixed(text, quoted), true
	default:
		value, ok = spell(t, text), true
	}
	if !ok {
		return nil, fmt.Errorf("%q is not %s", typed, example)
	}
	return append([]byte{}, value...), nil
}

// spell writes text as the database prints it: a UUID in lower case, and PostgreSQL's character(n) padded.
func spell(t schema.Type, text string) string {
	var width int
	if _, err := fmt.Sscanf(t.Declared, "character(%d)", &width); err == nil && t.Loose {
		return fmt.Sprintf("%-*s", width, strings.TrimRight(text, " "))
	}
	if t.Collation == "" && regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`).MatchString(text) {
		return strings.ToLower(text)
	}
	return text
}

func unquote(typed string) (text string, quoted bool) {
	if n := len(typed); n >= 2 && typed[0] == '\'' && typed[n-1] == '\'' {
		return strings.ReplaceAll(typed[1:n-1], "''", "'"), true
	}
	return typed, false
}

// unhex decodes X'0AFF', 0x0AFF and \x0AFF.
func unhex(text string) (string, bool) {
	m := regexp.MustCompile(`^(?i:x'(\w*)'|[0\\]x(\w*))$`).FindStringSubmatch(text)
	if m == nil {
		return "", false
	}
	raw, err := hex.DecodeString(m[1] + m[2])
	return string(raw), err == nil
}

func parseMixed(text string, quoted bool) string {
	if !quoted {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(n, 10)
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, "0123456789") {
			number := string(AppendFloat(nil, f, 64))
			if !strings.ContainsAny(number, ".e") {
				number += ".0"
			}
			return number
		}
		if raw, ok := unhex(text); ok {
			return string(AppendLiteral(nil, schema.Binary, []byte(raw)))
		}
	}
	return string(AppendLiteral(nil, schema.Text, []byte(text)))
}

func parseTemporal(kind schema.Kind, text string) (string, bool) {
	if text == "infinity" || text == "-infinity" {
		return text, kind != schema.Time
	}
	if kind == schema.Instant {
		for _, clock := range []string{"15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04Z07:00", "15:04Z0700", "15:04Z07"} {
			if t, err := time.Parse(time.DateOnly+" "+clock, strings.Replace(text, "T", " ", 1)); err == nil {
				return t.UTC().Format(time.DateTime + ".999999"), true
			}
		}
	}
	m := regexp.MustCompile(`^(\d{4,7}-\d\d-\d\d)?(?:(?:^|[ T])(-?\d{1,3}:\d\d)(:\d\d)?(\.\d{0,6})?)?( BC)?$`).FindStringSubmatch(text)
	if m == nil {
		return "", false
	}
	date, era := m[1], m[5]
	clock := "00:00:00"
	if m[2] != "" {
		if hour := strings.IndexByte(m[2], ':') - 1; hour == 0 || m[2][hour-1] == '-' {
			m[2] = m[2][:hour] + "0" + m[2][hour:]
		}
		clock = m[2] + max(m[3], ":00") + strings.TrimSuffix(strings.TrimRight(m[4], "0"), ".")
	}
	switch kind {
	case schema.Date:
		return date + era, date != "" && m[2] == ""
	case schema.Time:
		return clock, date == "" && m[2] != ""
	}
	return date + " " + clock + era, date != ""
}

// AppendLiteral appends a canonical value as a user would type it in SQL.
func AppendLiteral(dst []byte, kind schema.Kind, value []byte) []byte {
	switch {
	case value == nil:
		return append(dst, "NULL"...)
	case kind == schema.Binary:
		return fmt.Appendf(dst, "X'%X'", value)
	case kind == schema.Int || kind == schema.Decimal || kind == schema.Float || kind == schema.Bool || kind == schema.Mixed:
		return append(dst, value...)
	}
	return fmt.Appendf(dst, "'%s'", strings.ReplaceAll(string(value), "'", "''"))
}
