// Package keyset holds large sets of keys in little memory: exact bitmaps for integers, and Bloom filters for any bytes.
package keyset

import (
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

const (
	pageShift = 24 // a page of the dense bitmap covers 2^24 integers in 2 MiB
	pageWords = 1 << pageShift / 64
	pageBytes = pageWords * 8
	maxPages  = 1 << 18 // the dense pages lie within this many of one another
	denseKeys = 1 << 14 // a page with this many keys becomes dense
	firstSort = 1 << 16 // the loose keys are first put in order at this many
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

// Ints is an exact set of integers, made by an IntsBuilder. Crowded stretches are a dense bitmap. The other keys are a
// Roaring bitmap or, where they are too scattered for that to pay, a sorted list. It is safe for concurrent use.
type Ints struct {
	dense   bitmap
	roaring *roaring64.Bitmap // of unsigned(key); nil when list is used
	list    []int64
}

// unsigned maps integers to unsigned ones in the same order.
func unsigned(key int64) uint64 { return uint64(key) ^ 1<<63 }

// Has reports whether the key is in the set.
func (s *Ints) Has(key int64) bool {
	if w := s.dense.word(key); w != nil {
		return *w>>(key&63)&1 != 0
	}
	if s.roaring != nil {
		return s.roaring.Contains(unsigned(key))
	}
	_, found := slices.BinarySearch(s.list, key)
	return found
}

// Len counts the keys.
func (s *Ints) Len() uint64 {
	n := uint64(len(s.list))
	if s.roaring != nil {
		n += s.roaring.GetCardinality()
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
	if s.roaring != nil {
		n += int64(s.roaring.GetSizeInBytes())
	}
	return n
}

// IntsBuilder collects the keys of an Ints in any order. The zero value is ready to use.
type IntsBuilder struct {
	// Limit, if not 0, is the most bytes that dense pages may take. Other keys take 8 bytes each: watch Bytes.
	Limit int64
	// Repeat, if not nil, is called once for each time a key is added again, at the latest during Build.
	Repeat func(key int64)

	dense bitmap
	loose []int64 // keys without a dense page
}

// Add adds keys. Many at a time go faster, because their cache misses overlap.
func (b *IntsBuilder) Add(keys ...int64) {
	for _, key := range keys {
		w, bit := b.dense.word(key), uint64(1)<<(key&63)
		switch {
		case w == nil:
			if b.loose = append(b.loose, key); len(b.loose) == cap(b.loose) && len(b.loose) >= firstSort {
				b.settle()
			}
		case *w&bit == 0:
			*w |= bit
		case b.Repeat != nil:
			b.Repeat(key)
		}
	}
}

// Bytes returns the memory that the builder holds.
func (b *IntsBuilder) Bytes() int64 { return b.dense.used*pageBytes + 8*int64(cap(b.loose)) }

// settle makes room among the loose keys, and leaves as much free as is used so that its cost is spread thin.
func (b *IntsBuilder) settle() {
	b.promote()
	if repetitive(b.loose) {
		b.compact()
	}
	if room := max(2*len(b.loose), firstSort); room > cap(b.loose) || room < cap(b.loose)/4 {
		b.loose = append(make([]int64, 0, room), b.loose...)
	}
}

// repetitive guesses whether sorting the keys would free a fifth of them. It looks at every copy of a sample of values.
func repetitive(keys []int64) bool {
	sampled, distinct := 0, map[int64]struct{}{}
	for _, key := range keys {
		if uint64(key)*0x9e3779b97f4a7c15>>56 == 0 {
			sampled++
			distinct[key] = struct{}{}
		}
	}
	return len(distinct) < len(keys)/256*4/5 || len(distinct) < sampled*4/5
}

// promote gives a dense page to each stretch that is crowded with loose keys, and moves them there.
func (b *IntsBuilder) promote() {
	// Pages that share a counter are told apart by a majority vote, so scattered keys need no large map.
	var votes [1 << 12]struct{ page, lead int64 }
	for _, key := range b.loose {
		switch n, v := key>>pageShift, &votes[key>>pageShift&int64(len(votes)-1)]; {
		case v.page == n:
			v.lead++
		case v.lead == 0:
			v.page, v.lead = n, 1
		default:
			v.lead--
		}
	}
	var crowded []int64
	for _, v := range votes {
		fits := b.Limit == 0 || (b.dense.used+int64(len(crowded))+1)*pageBytes <= b.Limit
		if v.lead >= denseKeys && fits && b.dense.reaches(v.page) {
			crowded = append(crowded, v.page)
		}
	}
	if len(crowded) == 0 {
		return
	}
	slab := allocate[page](len(crowded))
	for i, n := range crowded {
		if b.dense.reaches(n) {
			b.dense.put(n, &slab[i])
		}
	}
	keys := b.loose
	b.loose = keys[:0] // some keys leave, so this never fills and never overtakes the reading
	b.Add(keys...)
}

// compact sorts the loose keys and drops their repeats.
func (b *IntsBuilder) compact() {
	slices.Sort(b.loose)
	kept := b.loose[:0]
	for _, key := range b.loose {
		if len(kept) == 0 || key != kept[len(kept)-1] {
			kept = append(kept, key)
		} else if b.Repeat != nil {
			b.Repeat(key)
		}
	}
	b.loose = kept
}

// Build returns the set and leaves the builder empty.
func (b *IntsBuilder) Build() *Ints {
	b.promote()
	b.compact()
	s := &Ints{dense: b.dense, list: b.loose}
	b.dense, b.loose = bitmap{}, nil

	containers := 0
	for i, key := range s.list {
		if i == 0 || key>>16 != s.list[i-1]>>16 {
			containers++
		}
	}
	if len(s.list) > 16*containers { // a Roaring container costs about as much as 10 listed keys
		s.roaring = roaring64.New()
		for _, key := range s.list {
			s.roaring.Add(unsigned(key))
		}
		s.roaring.RunOptimize()
		s.list = nil
	}
	return s
}
