package typed

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// Dates are in the Gregorian calendar, extended backwards. The year 1 BC is year 0.

const era = " BC"

// digits returns the number that text is, or -1.
func digits(text []byte) int {
	n := 0
	for _, c := range text {
		if c-'0' > 9 {
			return -1
		}
		n = 10*n + int(c-'0')
	}
	return n
}

// parseDate reads the date that text begins with, as days since 1970. It cuts an era off the rest.
func parseDate(text []byte) (days int64, rest []byte, ok bool) {
	text, bc := bytes.CutSuffix(text, []byte(era))
	n := bytes.IndexByte(text, '-')
	if n < 4 || n > 7 || len(text) < n+6 || text[n+3] != '-' {
		return 0, nil, false
	}
	year, month, day := digits(text[:n]), digits(text[n+1:n+3]), digits(text[n+4:n+6])
	if year < 1 || month < 1 || month > 12 || day < 1 {
		return 0, nil, false
	}
	if bc {
		year = 1 - year
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date.Unix() / 86400, text[n+6:], day <= 28 || date.Day() == day
}

// parseTime reads a time of day, in units of 10^-scale seconds.
func parseTime(text []byte, scale int) (int64, bool) {
	if len(text) < 8 || text[2] != ':' || text[5] != ':' || len(text) > 8 && text[8] != '.' || len(text) > 9+scale {
		return 0, false
	}
	fraction := text[min(9, len(text)):]
	h, m, s, f := digits(text[:2]), digits(text[3:5]), digits(text[6:8]), digits(fraction)
	n := int64(3600*h+60*m+s)*power(scale) + int64(f)*power(scale-len(fraction))
	return n, uint(h) < 24 && uint(m) < 60 && uint(s) < 60 && f >= 0
}

func parseDateTime(text []byte, scale int) (int64, bool) {
	days, rest, ok := parseDate(text)
	if !ok || len(rest) == 0 || rest[0] != ' ' {
		return 0, false
	}
	n, ok := parseTime(rest[1:], scale)
	day := 86400 * power(scale)
	if days < 0 { // so that the earliest day does not overflow before its time is added
		days, n = days+1, n-day
	}
	sum := days*day + n
	return sum, ok && max(days, -days) <= math.MaxInt64/day && (sum < 0) == (n < 0)
}

func appendTwo(dst []byte, before byte, n int) []byte {
	return append(dst, before, '0'+byte(n/10), '0'+byte(n%10))
}

func appendDate(dst []byte, days int64) (_ []byte, bc bool) {
	year, month, day := time.Unix(days*86400, 0).UTC().Date()
	if bc = year < 1; bc {
		year = 1 - year
	}
	for least := 1000; year < least; least /= 10 {
		dst = append(dst, '0')
	}
	return appendTwo(appendTwo(strconv.AppendInt(dst, int64(year), 10), '-', int(month)), '-', day), bc
}

func appendEra(dst []byte, bc bool) []byte {
	if bc {
		return append(dst, era...)
	}
	return dst
}

func appendTime(dst []byte, n int64, scale int) []byte {
	units := uint64(n)
	if n < 0 {
		dst, units = append(dst, '-'), -units
	}
	second := uint64(power(scale))
	seconds, fraction := units/second, units%second
	if seconds < 10*3600 {
		dst = append(dst, '0')
	}
	dst = appendTwo(appendTwo(strconv.AppendUint(dst, seconds/3600, 10), ':', int(seconds/60%60)), ':', int(seconds%60))
	if fraction == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendUint(dst, second+fraction, 10) // the leading 1 makes way for the point
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

// AppendDateTime appends the moment that is some days, and less than a day in units of 10^-scale seconds, from 1970.
func AppendDateTime(dst []byte, days, units int64, scale int) []byte {
	if units < 0 {
		days, units = days-1, units+86400*power(scale)
	}
	dst, bc := appendDate(dst, days)
	return appendEra(appendTime(append(dst, ' '), units, scale), bc)
}
