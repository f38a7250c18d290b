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

// form is how a column's values are sent. Text, integers and decimals are canonical as the server prints
// them, which costs it no more than their binary forms. The others are cheaper to print here.
type form uint8

const (
	asText  form = iota // canonical as it comes
	asBytes             // likewise
	asBool
	asFloat
	asDate
	asTime
	asTimestamp
)

func formOf(kind schema.Kind) form {
	switch kind {
	case schema.Binary:
		return asBytes
	case schema.Bool:
		return asBool
	case schema.Float:
		return asFloat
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
func (f form) append(dst, value []byte, days *calendar) ([]byte, error) {
	if f == asDate && len(value) == 4 {
		if text := days.known(int64(int32(binary.BigEndian.Uint32(value)))); text != nil {
			return append(append(dst, byte(len(text))), text[:]...), nil
		}
	}
	var n int64
	switch len(value) {
	case 1:
		n = int64(value[0])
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
		dst = appendEra(days.append(dst, n), n)
	default:
		day, micros := n/microsPerDay, n%microsPerDay
		if micros < 0 {
			day, micros = day-1, micros+microsPerDay
		}
		dst = appendEra(appendClock(append(days.append(dst, day), ' '), uint64(micros)), day)
	}
	return source.Enclose(dst, start), nil
}

// calendar remembers the text of days, which count from 2000-01-01. Most tables have few of them.
type calendar [4096]struct {
	day  int32
	text [len(time.DateOnly)]byte
}

// known returns the text of a day in the years 1 to 9999 that was printed lately, or nil.
func (c *calendar) known(day int64) *[len(time.DateOnly)]byte {
	if entry := &c[uint64(day)%uint64(len(c))]; int64(entry.day) == day && entry.text[0] != 0 {
		return &entry.text
	}
	return nil
}

func (c *calendar) append(dst []byte, day int64) []byte {
	if text := c.known(day); text != nil {
		return append(dst, text[:]...)
	}
	const epoch, seconds = 946684800, 24 * 60 * 60
	year, month, date := time.Unix(epoch+day*seconds, 0).UTC().Date()
	usual := year >= 1 && year <= 9999
	if year = max(year, 1-year); year > 9999 { // the year 0 is 1 BC
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	h, y, m, d := pair(year/100%100), pair(year%100), pair(int(month)), pair(date)
	text := [...]byte{h[0], h[1], y[0], y[1], '-', m[0], m[1], '-', d[0], d[1]}
	if entry := &c[uint64(day)%uint64(len(c))]; usual {
		entry.day, entry.text = int32(day), text
	}
	return append(dst, text[:]...)
}

func appendEra(dst []byte, day int64) []byte {
	const yearOne = -730119
	if day < yearOne {
		return append(dst, " BC"...)
	}
	return dst
}

func appendClock(dst []byte, micros uint64) []byte {
	seconds, fraction := int(micros/1e6), micros%1e6
	h, m, s := pair(seconds/3600), pair(seconds/60%60), pair(seconds%60)
	dst = append(dst, h[0], h[1], ':', m[0], m[1], ':', s[0], s[1])
	if fraction > 0 {
		dst = append(dst, '.')
	}
	for ; fraction > 0; fraction = fraction % 1e5 * 10 {
		dst = append(dst, '0'+byte(fraction/1e5))
	}
	return dst
}

// pair prints a number below 100 with two digits.
func pair(n int) [2]byte { return [2]byte{'0' + byte(n)/10, '0' + byte(n)%10} }
