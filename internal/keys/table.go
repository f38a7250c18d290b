package keys

import (
	"bytes"
	"math/bits"

	"github.com/rowfold/rowfold/internal/hugepage"
)

// A slot holds the top bits of a line's hash, then its chunk, then its offset there. An empty slot is 0.
const (
	offsetBits = 26
	chunkBits  = 10
	placeBits  = chunkBits + offsetBits
	maxSlots   = 1 << (64 - placeBits)
	firstSlots = 1 << 12
)

// lineTable is an exact set of lines, by open addressing. The top bits of a hash pick the slot, so growing the table
// walks both tables in order and never looks at a line.
type lineTable struct {
	slots  []uint64
	shift  uint8 // from a hash to its slot
	used   int
	chunks [][]byte // the lines, each ended by a line feed
	memory int64    // what may still be allocated
	warmed uint64   // keeps the loads of warm alive
}

func newLineTable(memory int64) *lineTable {
	t := &lineTable{memory: memory, chunks: [][]byte{nil}} // no line is in chunk 0, so no full slot is 0
	t.resize(firstSlots)
	return t
}

func (t *lineTable) resize(n int) {
	old := t.slots
	t.slots, t.shift = hugepage.Make[uint64](n), uint8(64-bits.TrailingZeros(uint(n)))
	t.memory -= 8 * int64(n-len(old))
	for _, slot := range old {
		if slot != 0 {
			i := int(slot >> t.shift)
			for t.slots[i] != 0 {
				i = (i + 1) & (n - 1)
			}
			t.slots[i] = slot
		}
	}
}

func (t *lineTable) line(slot uint64) []byte {
	return t.chunks[slot>>offsetBits&(1<<chunkBits-1)][slot&(1<<offsetBits-1):]
}

// warm loads the slots of some hashes, and then the lines that they point to. The cache misses overlap here, where in
// find each would wait for the last.
func (t *lineTable) warm(hashes []uint64) {
	var sum uint64
	mask := uint64(len(t.slots) - 1)
	for _, hash := range hashes {
		sum += t.slots[hash>>t.shift] + t.slots[(hash>>t.shift+3)&mask] // a probe may run into the next cache line
	}
	var likely [warmKeys]uint64
	n := 0
	for _, hash := range hashes {
		var match uint64
		for i := range uint64(4) {
			if slot := t.slots[(hash>>t.shift+i)&mask]; (slot^hash)>>placeBits == 0 {
				match = slot
			}
		}
		likely[n] = match
		n += int((match | -match) >> 63) // 1 if there is one, without a branch to mispredict
	}
	for _, slot := range likely[:n] {
		line := t.line(slot)
		sum += uint64(line[0] + line[min(len(line)-1, 48)])
	}
	t.warmed += sum
}

// warmKeys is the most hashes that warm takes.
const warmKeys = 128

// find reports whether the table has a line. If not, it returns the slot for it.
func (t *lineTable) find(line []byte, hash uint64) (at int, found bool) {
	for at = int(hash >> t.shift); t.slots[at] != 0; at = (at + 1) & (len(t.slots) - 1) {
		if slot := t.slots[at]; (slot^hash)>>placeBits == 0 {
			if held := t.line(slot); len(held) > len(line) && held[len(line)] == '\n' && bytes.Equal(held[:len(line)], line) {
				return at, true
			}
		}
	}
	return at, false
}

// reserve makes room for some lines with so many bytes in all, and reports false if the memory does not allow that.
func (t *lineTable) reserve(lines, size int) bool {
	for t.used+lines > len(t.slots)/8*5 {
		if len(t.slots) == maxSlots || 16*int64(len(t.slots)) > t.memory {
			return false
		}
		t.resize(2 * len(t.slots))
	}
	if last := t.chunks[len(t.chunks)-1]; cap(last)-len(last) < size {
		n := min(int64(max(2*cap(last), size)), 1<<offsetBits, t.memory)
		if n < int64(size) || len(t.chunks) == 1<<chunkBits {
			return false
		}
		chunk := hugepage.Make[byte](int(n))
		go hugepage.Populate(chunk)
		t.chunks, t.memory = append(t.chunks, chunk[:0]), t.memory-n
	}
	return true
}

// add adds the lines that are new, for which there must be room. It returns them as text.
func (t *lineTable) add(lines [][]byte, hashes []uint64) []byte {
	last := len(t.chunks) - 1
	begin := len(t.chunks[last])
	for i, line := range lines {
		if i%warmKeys == 0 {
			t.warm(hashes[i:min(i+warmKeys, len(hashes))])
		}
		if at, found := t.find(line, hashes[i]); !found {
			chunk := t.chunks[last]
			t.slots[at] = hashes[i]>>placeBits<<placeBits | uint64(last)<<offsetBits | uint64(len(chunk))
			t.chunks[last] = append(append(chunk, line...), '\n')
			t.used++
		}
	}
	return t.chunks[last][begin:]
}
