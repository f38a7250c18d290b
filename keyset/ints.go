// Package keyset holds large sets of keys in little memory: exact bitmaps for integers, and Bloom filters for any bytes.
package keyset

import (
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	pageShift = 24 // a page of the dense bitmap covers 2^24 integers in 2 MiB
	pageMask  = 1<<pageShift - 1
	batchKeys = 1 << 15
	pageWords = 1 << pageShift / 64
	pageBytes = pageWords * 8
	maxPages  = 1 << 18 // the dense pages lie within this many of one another
)

type page [pageWords]uint64

// bitmap is a dense bitmap of which only some pages exist.
type bitmap struct {
	first int64 // the number of pages[0]
	pages []*page
	used  int64
}

// word returns the word with key's bit, or nil if its page does not exist.
func (m *bitmap) word(key int64) *uint64 {
	if i := uint64(key>>pageShift - m.first); i < uint64(len(m.pages)) && m.pages[i] != nil {
		return &m.pages[i][key>>6&(pageWords-1)]
	}
	return nil
}

// reaches reports whether page n lies close enough to the others to be put in.
func (m *bitmap) reaches(n int64) bool {
	return m.used == 0 || max(n+1, m.first+int64(len(m.pages)))-min(n, m.first) <= maxPages
}

func (m *bitmap) put(n int64, p *page) {
	if m.used == 0 {
		m.first = n
	}
	if n < m.first {
		m.pages, m.first = append(make([]*page, m.first-n), m.pages...), n
	}
	if short := int(n-m.first) + 1 - len(m.pages); short > 0 {
		m.pages = append(m.pages, make([]*page, short)...)
	}
	m.pages[n-m.first] = p
	m.used++
}

// Ints is an exact set of integers, made by an IntsBuilder or by Read. Each page of 2^24 integers is held as its keys
// suit: a dense bitmap, a Roaring bitmap, or part of a sorted list. It is safe for concurrent use.
type Ints struct {
	dense   bitmap
	roaring map[int64]*roaring.Bitmap // by page: its keys' low bits
	list    []int64
}

// Has reports whether the key is in the set.
func (s *Ints) Has(key int64) bool {
	if w := s.dense.word(key); w != nil {
		return *w>>(key&63)&1 != 0
	}
	if r := s.roaring[key>>pageShift]; r != nil {
		return r.Contains(uint32(key & pageMask))
	}
	_, found := slices.BinarySearch(s.list, key)
	return found
}

// Len counts the keys.
func (s *Ints) Len() uint64 {
	n := uint64(len(s.list))
	for _, r := range s.roaring {
		n += r.GetCardinality()
	}
	for _, p := range s.dense.pages {
		if p != nil {
			for _, w := range p {
				n += uint64(bits.OnesCount64(w))
			}
		}
	}
	return n
}

// Bytes returns about the memory that the set holds.
func (s *Ints) Bytes() int64 {
	n := s.dense.used*pageBytes + 8*int64(len(s.list))
	for _, r := range s.roaring {
		n += int64(r.GetSizeInBytes())
	}
	return n
}

// bitmapPages returns the numbers of the pages that are dense or Roaring, in order.
func (s *Ints) bitmapPages() []int64 {
	numbers := slices.Collect(maps.Keys(s.roaring))
	for i, p := range s.dense.pages {
		if p != nil {
			numbers = append(numbers, s.dense.first+int64(i))
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Ascending yields all keys in order, some thousands at a time. A batch is never empty, must not be changed, and is
// valid until the next.
func (s *Ints) Ascending() iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		list, batch := s.list, make([]int64, batchKeys+64)
		listed := func(n int) bool {
			for keys := range slices.Chunk(list[:n], batchKeys) {
				if !yield(keys) {
					return false
				}
			}
			list = list[n:]
			return true
		}
		for _, n := range s.bitmapPages() {
			base := n << pageShift
			if before, _ := slices.BinarySearch(list, base); !listed(before) {
				return
			}
			if r := s.roaring[n]; r != nil && !yieldRoaring(r, base, batch, yield) ||
				r == nil && !s.dense.pages[n-s.dense.first].yield(base, batch, yield) {
				return
			}
		}
		listed(len(list))
	}
}

func yieldRoaring(r *roaring.Bitmap, base int64, batch []int64, yield func([]int64) bool) bool {
	low := make([]uint32, min(r.GetCardinality(), batchKeys))
	for it := r.ManyIterator(); ; {
		n := it.NextMany(low)
		for i, v := range low[:n] {
			batch[i] = base + int64(v)
		}
		if n == 0 || !yield(batch[:n]) {
			return n == 0
		}
	}
}

func (p *page) yield(base int64, batch []int64, yield func([]int64) bool) bool {
	n := 0
	for _, w := range p {
		// Three keys are written whether or not the word has them, which is cheaper than a branch on each.
		next, end := (*[3]int64)(batch[n:]), n+bits.OnesCount64(w)
		next[0], w = base+int64(bits.TrailingZeros64(w)), w&(w-1)
		next[1], w = base+int64(bits.TrailingZeros64(w)), w&(w-1)
		next[2], w = base+int64(bits.TrailingZeros64(w)), w&(w-1)
		for i := n + len(next); w != 0; i++ {
			batch[i], w = base+int64(bits.TrailingZeros64(w)), w&(w-1)
		}
		if n, base = end, base+64; n >= batchKeys {
			if !yield(batch[:n]) {
				return false
			}
			n = 0
		}
	}
	return n == 0 || yield(batch[:n])
}
