package keyset

import (
	"encoding/binary"
	"math/bits"
)

// jenkins is Bob Jenkins's lookup3 hashlittle, as Hadoop's JenkinsHash computes it.
func jenkins(key []byte, seed uint32) uint32 {
	start := 0xdeadbeef + uint32(len(key)) + seed
	s := [3]uint32{start, start, start}
	if len(key) == 0 {
		return start
	}
	absorb := func(block []byte) {
		for i := range s {
			s[i] += binary.LittleEndian.Uint32(block[4*i:])
		}
	}
	for ; len(key) > 12; key = key[12:] {
		absorb(key)
		for i, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			x, y, z := i%3, (i+1)%3, (i+2)%3
			s[x] = (s[x] - s[z]) ^ bits.RotateLeft32(s[z], turn)
			s[z] += s[y]
		}
	}
	var last [12]byte
	copy(last[:], key)
	absorb(last[:])
	for i, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := (i+2)%3, (i+1)%3
		s[x] = (s[x] ^ s[y]) - bits.RotateLeft32(s[y], turn)
	}
	return s[2]
}

// murmur is Hadoop's MurmurHash. It differs from Murmur2 in its tail: signed bytes, the last one lowest.
func murmur(key []byte, seed uint32) uint32 {
	const m = 0x5bd1e995
	h := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := binary.LittleEndian.Uint32(key) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(key) > 0 {
		for i, c := range key {
			h ^= uint32(int8(c)) << (8 * (len(key) - 1 - i))
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}
