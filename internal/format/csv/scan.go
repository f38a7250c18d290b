package csv

import (
	"encoding/binary"
	"slices"
)

// findSpecials makes a bitmap of text with a bit set for each delimiter, quote and line break, and for
// a few other bytes. At least 8 zero bytes follow the bitmap's end.
func findSpecials(bitmap, text []byte, delimiter, quote byte) []byte {
	const low, high = 0x0101010101010101, 0x8080808080808080
	n := len(text) / 8
	bitmap = slices.Grow(bitmap[:0], n+17)[:n+17]
	clear(bitmap[n:])
	delimiters, quotes := low*uint64(delimiter), low*uint64(quote)
	specials := func(x uint64) byte {
		// A subtraction borrows from the top bit of an ASCII byte only if the byte is less than what is taken.
		found := ((x ^ delimiters) - low) | ((x ^ quotes) - low) | (x - low*('\r'+1))
		return byte((found &^ x & high) * 0x0002040810204081 >> 56)
	}
	i := 0
	for ; len(text) >= 32; i, text = i+4, text[32:] {
		out := bitmap[i : i+4]
		out[0] = specials(binary.LittleEndian.Uint64(text))
		out[1] = specials(binary.LittleEndian.Uint64(text[8:]))
		out[2] = specials(binary.LittleEndian.Uint64(text[16:]))
		out[3] = specials(binary.LittleEndian.Uint64(text[24:]))
	}
	for j, c := range text {
		if c == delimiter || c == quote || c <= '\r' {
			bitmap[i+j/8] |= 1 << (j % 8)
		}
	}
	return bitmap
}
