package postgres

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// form is how a column's values are sent. Printing a number or a date costs the server more than it
// costs here, so all but text come in binary.
type form uint8

const (
	asText  form = iota // canonical as it comes
	asBytes             // likewise
	asBool
	asInt
	asUnsigned
	asFloat
	asNumeric
	asDate
	asTime
	asTimestamp
)

func formOf(t schema.Type) form {
	switch t.Kind {
	case schema.Binary:
		return asBytes
	case schema.Bool:
		return asBool
	case schema.Int:
		if t.Unsigned {
			return asUnsigned
		}
		return asInt
	case schema.Float:
		return asFloat
	case schema.Decimal:
		return asNumeric
	case schema.Date:
		return asDate
	case schema.Time:
		return asTime
	case schema.DateTime, schema.Instant:
		return asTimestamp
	}
	return asText
}

// code is the protocol's number for the format.
func (f form) code() int16 { return int16(min(f, 1)) }

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// append adds a value in a binary form to a row.
func (f form) append(dst, value []byte) ([]byte, error) {
	if f == asNumeric {
		return appendNumeric(dst, value)
	}
	var n int64
	switch len(value) {
	case 1:
		n = int64(value[0])
	case 2:
		n = int64(int16(binary.BigEndian.Uint16(value)))
	case 4:
		n = int64(int32(binary.BigEndian.Uint32(value)))
	case 8:
		n = int64(binary.BigEndian.Uint64(value))
	default:
		return dst, errProtocol
	}
	start := len(dst)
	dst = append(dst, 0)
	switch {
	case f == asInt:
		dst = strconv.AppendInt(dst, n, 10)
	case f == asUnsigned:
		dst = strconv.AppendUint(dst, uint64(uint32(n)), 10)
	case f == asBool:
		dst = strconv.AppendBool(dst, n != 0)
	case f == asFloat && len(value) == 4:
		dst = row.AppendFloat(dst, float64(math.Float32frombits(uint32(n))), 32)
	case f == asFloat:
		dst = row.AppendFloat(dst, math.Float64frombits(uint64(n)), 64)
	case f == asTime:
		dst = appendClock(dst, uint64(n))
	case f == asDate && n == math.MaxInt32, n == math.MaxInt64:
		dst = append(dst, "infinity"...)
	case f == asDate && n == math.MinInt32, n == math.MinInt64:
		dst = append(dst, "-infinity"...)
	case f == asDate:
		dst = appendEra(appendDay(dst, n), n)
	default:
		days, micros := n/microsPerDay, n%microsPerDay
		if micros < 0 {
			days, micros = days-1, micros+microsPerDay
		}
		dst = appendEra(appendClock(append(appendDay(dst, days), ' '), uint64(micros)), days)
	}
	return source.Enclose(dst, start), nil
}

// appendDay prints the date so many days after 2000-01-01.
func appendDay(dst []byte, days int64) []byte {
	const epoch, day = 946684800, 24 * 60 * 60
	year, month, date := time.Unix(epoch+days*day, 0).UTC().Date()
	if year <= 0 {
		year = 1 - year
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	y, m, d := uint(year)%10000, uint(month), uint(date)
	return append(dst, digit(y/1000), digit(y/100), digit(y/10), digit(y), '-', digit(m/10), digit(m), '-', digit(d/10), digit(d))
}

func appendEra(dst []byte, days int64) []byte {
	const yearOne = -730119
	if days < yearOne {
		return append(dst, " BC"...)
	}
	return dst
}

func appendClock(dst []byte, micros uint64) []byte {
	seconds, fraction := uint(micros/1e6), uint(micros%1e6)
	h, m, s := seconds/3600, seconds/60%60, seconds%60
	dst = append(dst, digit(h/10), digit(h), ':', digit(m/10), digit(m), ':', digit(s/10), digit(s))
	if fraction > 0 {
		dst = append(dst, '.')
	}
	for ; fraction > 0; fraction = fraction % 1e5 * 10 {
		dst = append(dst, digit(fraction/1e5))
	}
	return dst
}

// digit prints the last digit of n.
func digit(n uint) byte { return '0' + byte(n%10) }

// appendNumeric adds a numeric to a row. It comes as 16-bit fields: the number of groups of four
// digits, the power of 10,000 of the first group, a sign, the number of fraction digits, and the groups.
func appendNumeric(dst, value []byte) ([]byte, error) {
	if len(value) < 8 {
		return dst, errProtocol
	}
	weight, scale := int(int16(binary.BigEndian.Uint16(value[2:]))), int(binary.BigEndian.Uint16(value[6:]))
	groups := value[8:]
	group := func(i int) uint {
		if uint(i) >= uint(len(groups)/2) {
			return 0
		}
		return uint(binary.BigEndian.Uint16(groups[2*i:]))
	}
	start := len(dst)
	dst = append(dst, 0)
	switch value[4] {
	case 0x40:
		dst = append(dst, '-')
	case 0xC0:
		return row.AppendString(dst[:start], "NaN"), nil
	case 0xD0:
		return row.AppendString(dst[:start], "Infinity"), nil
	case 0xF0:
		return row.AppendString(dst[:start], "-Infinity"), nil
	}
	switch g := group(min(weight, 0)); {
	case g >= 1000:
		dst = append(dst, digit(g/1000), digit(g/100), digit(g/10), digit(g))
	case g >= 100:
		dst = append(dst, digit(g/100), digit(g/10), digit(g))
	case g >= 10:
		dst = append(dst, digit(g/10), digit(g))
	default:
		dst = append(dst, digit(g))
	}
	for i := 1; i <= weight; i++ {
		g := group(i)
		dst = append(dst, digit(g/1000), digit(g/100), digit(g/10), digit(g))
	}
	if scale > 0 {
		dst = append(dst, '.')
		end := len(dst) + scale
		for i := weight + 1; len(dst) < end; i++ {
			g := group(i)
			dst = append(dst, digit(g/1000), digit(g/100), digit(g/10), digit(g))
		}
		dst = dst[:end]
	}
	if text := dst[start+1:]; len(text) > row.MaxShort {
		return row.AppendString(dst[:start], string(text)), nil
	}
	return source.Enclose(dst, start), nil
}
