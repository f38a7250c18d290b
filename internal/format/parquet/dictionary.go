package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// A dictionary is full at either limit.
const (
	dictionaryEntries = 1 << 12
	dictionaryBytes   = 256 << 10
)

// dictionary numbers the distinct values of a column by their text, so that a repeated value is not parsed again.
type dictionary struct {
	slots   *[4 * dictionaryEntries]uint16 // an entry's number plus 1
	entries []dictionaryEntry
	long    []byte // the values that do not fit in their entries
}

// dictionaryEntry is a value of up to 16 bytes padded with zeros, or else the hash of a longer one.
type dictionaryEntry struct {
	lo, hi   uint64
	size, at uint32
}

func (d *dictionary) len() int { return len(d.entries) }

func (d *dictionary) reset() {
	if d.slots == nil {
		d.slots = new([4 * dictionaryEntries]uint16)
	}
	clear(d.slots[:])
	d.entries, d.long = d.entries[:0], d.long[:0]
}

// index returns the number of a value that has a capacity of 16 bytes or more, or -1 if there is no room for it.
func (d *dictionary) index(value []byte) (index int32, added bool) {
	var lo, hi uint64
	size := uint32(len(value))
	if size <= 16 {
		lo = binary.LittleEndian.Uint64(value[:8]) & (1<<(8*size) - 1)
		hi = binary.LittleEndian.Uint64(value[8:16]) & (1<<(8*(max(size, 8)-8)) - 1)
	} else {
		lo = xxh3.Hash(value)
	}
	high, low := bits.Mul64(lo^0xA0761D6478BD642F, hi^0xE7037ED1A0B428DB)
	for i := (high ^ low) * 0x9E3779B97F4A7C15 >> 48; ; i++ {
		slot := &d.slots[i%uint64(len(d.slots))]
		if *slot != 0 {
			e := &d.entries[*slot-1]
			if e.lo == lo && e.hi == hi && e.size == size && (size <= 16 || string(d.long[e.at:e.at+size]) == string(value)) {
				return int32(*slot - 1), false
			}
			continue
		}
		if len(d.entries) == dictionaryEntries || len(d.long)+len(value) > dictionaryBytes {
			return -1, false
		}
		if d.entries = append(d.entries, dictionaryEntry{lo, hi, size, uint32(len(d.long))}); size > 16 {
			d.long = append(d.long, value...)
		}
		*slot = uint16(len(d.entries))
		return int32(*slot - 1), true
	}
}
