package hfile

import (
	"encoding/binary"
	"math/bits"
)

// Tags of Snappy's elements. The rest of a tag is the length less one.
const (
	snappyLiteral = 0
	snappyCopy    = 2 // with an offset of two bytes

	minCopy         = 4 // that saves anything
	maxShortLiteral = 60
)

const (
	hashBits = 12
	// matchSpan is how much of a block the matcher can address, and matchRoom how far it reads past a place.
	matchSpan, matchRoom = 1 << 16, 128
	// Cells that are longer than this on average are mostly text, which only a full search compresses.
	shortCell = 40
)

// matcher compresses a block of short cells to Snappy's format. A search at every byte spends most
// of its time on values that never repeat. This looks once for each cell, for an earlier one that is
// equal or else starts alike, and writes one copy and one literal, with no branch on what it finds.
type matcher struct {
	// equal and alike hold where the last cell with some hash started.
	equal, alike [1 << hashBits]uint16
	in           [matchSpan + matchRoom]byte
	out          [2*matchSpan + matchRoom]byte
}

func suitsMatcher(block []byte, cells int) bool {
	return len(block) < matchSpan && len(block) <= cells*shortCell
}

// compress takes a block and where its cells end. The result is valid until the next call.
func (m *matcher) compress(block []byte, ends []uint16) []byte {
	clear(m.equal[:])
	clear(m.alike[:])
	clear(m.in[copy(m.in[:], block):][:8]) // a hash may reach this far
	out := binary.AppendUvarint(m.out[:0], uint64(len(block)))
	start := uint16(0)
	for len(ends) > 0 {
		out = appendLiteral(out, block[start:ends[0]])
		var size int
		size, start, ends = m.match(len(out), ends[0], ends[1:])
		out = out[:size]
	}
	return out
}

// match writes cells from start to out[at:], up to a stretch that needs a literal of its own. It
// returns the new size of out, the start of that stretch, and the ends from there on.
func (m *matcher) match(at int, start uint16, ends []uint16) (int, uint16, []uint16) {
	s := int(start)
	for i, end := range ends {
		this := (*[32]byte)(m.in[uint16(s):])
		head := le.Uint64(this[:])
		hash := head * 0x9e3779b185ebca87
		alike := &m.alike[hash>>(64-hashBits)]
		equal := &m.equal[(hash+le.Uint64(m.in[end-8:])*0x9e3779b185ebca87)*0x9e3779b185ebca87>>(64-hashBits)]
		from, better := int(*alike), int(*equal)
		*alike, *equal = uint16(s), uint16(s)
		from ^= (from ^ better) & ifZero(le.Uint64(m.in[better:])^head)

		that := (*[32]byte)(m.in[uint16(from):])
		n := sameBytes(le.Uint64(this[24:]) ^ le.Uint64(that[24:]))
		n = extend(le.Uint64(this[16:])^le.Uint64(that[16:]), n)
		n = extend(le.Uint64(this[8:])^le.Uint64(that[8:]), n)
		n = extend(head^le.Uint64(that[:]), n)
		rest := int(end) - s - n
		n += rest & (rest >> 63) // the copy stops at the cell's end
		rest &^= rest >> 63
		if n < minCopy {
			return at, uint16(s), ends[i:]
		}

		out := (*[matchRoom]byte)(m.out[at&(2*matchSpan-1):])
		le.PutUint32(out[:], uint32(snappyCopy|(n-1)<<2|(s-from)<<8|(snappyLiteral|(rest-1)<<2)<<24))
		literal := (*[64]byte)(m.in[uint16(s+n):])
		move16(out[4:], literal[:])
		if rest > 16 {
			if rest > maxShortLiteral {
				return at + 3, uint16(s + n), ends[i:]
			}
			move16(out[20:], literal[16:])
			move32(out[36:], literal[32:])
		}
		at += 3 + rest - (-rest)>>63 // an empty literal has no tag
		s = int(end)
	}
	return at, 0, nil
}

// ifZero returns all ones if x is zero, and else zero. The compiler would make a branch of an if.
func ifZero(x uint64) int { return int((x-1)&^x) >> 63 }

// sameBytes returns how many leading bytes two words share, given their XOR.
func sameBytes(difference uint64) int { return bits.TrailingZeros64(difference) >> 3 }

// extend is sameBytes, plus the length of the match after the word if all of it is the same.
func extend(difference uint64, after int) int {
	n := sameBytes(difference)
	return n + after&-(n>>3)
}

func appendLiteral(dst, literal []byte) []byte {
	if n := len(literal) - 1; n < maxShortLiteral {
		dst = append(dst, byte(n<<2|snappyLiteral))
	} else {
		dst = le.AppendUint16(append(dst, (maxShortLiteral+1)<<2|snappyLiteral), uint16(n))
	}
	return append(dst, literal...)
}
