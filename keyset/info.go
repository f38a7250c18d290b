package keyset

import (
	"encoding/binary"
	"io"
	"math"
	"math/bits"
)

// Set is an *Ints or a *Bloom.
type Set interface {
	// WriteTo writes the set in the form that Read reads.
	io.WriterTo
	Info() Info
}

// The kinds of set.
const (
	KindBitmap = "bitmap"
	KindBloom  = "bloom"
)

// Info describes a set.
type Info struct {
	Kind string `json:"kind"`
	// Keys is the number of distinct keys. For a Bloom filter it is an estimate from Fill.
	Keys uint64 `json:"keys"`
	// Min and Max are the ends of a bitmap that is not empty.
	Min *int64 `json:"min,omitempty"`
	Max *int64 `json:"max,omitempty"`

	// Added counts the keys that a Bloom filter was given, repeats included. Hadoop's file does not record it.
	Added  uint64 `json:"added,omitempty"`
	Bits   uint64 `json:"bits,omitempty"`
	Hashes int    `json:"hashes,omitempty"`
	Hash   Hash   `json:"hash,omitempty"`
	// Fill is the share of a Bloom filter's bits that are set.
	Fill float64 `json:"fill,omitempty"`
	// ErrorRate is the chance that the set affirms a key that it was never given.
	ErrorRate float64 `json:"fp_rate"`
}

// Info describes the set. It visits every key.
func (s *Ints) Info() Info {
	info := Info{Kind: KindBitmap}
	var least, most int64
	for keys := range s.Ascending() {
		if info.Keys == 0 {
			least, info.Min, info.Max = keys[0], &least, &most
		}
		most = keys[len(keys)-1]
		info.Keys += uint64(len(keys))
	}
	return info
}

// Info describes the filter. It counts the bits that are set.
func (b *Bloom) Info() Info {
	set, rest := 0, b.data
	for ; len(rest) >= 8; rest = rest[8:] {
		set += bits.OnesCount64(binary.LittleEndian.Uint64(rest))
	}
	for _, c := range rest {
		set += bits.OnesCount8(c)
	}
	m, k := float64(b.bits), float64(b.hashes)
	fill := min(float64(set)/m, 1)
	keys := uint64(math.Round(-m / k * math.Log1p(-min(fill, 1-0.5/m))))
	if b.added > 0 {
		keys = min(keys, b.added)
	}
	return Info{Kind: KindBloom, Keys: keys, Added: b.added, Bits: b.bits, Hashes: b.hashes, Hash: b.hash, Fill: fill, ErrorRate: math.Pow(fill, k)}
}
