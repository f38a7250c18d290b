package hfile

import (
	"bytes"
	"sort"
)

const (
	// An index block is full at indexBlockSize bytes, if it has indexFanOut entries.
	indexBlockSize = 128 << 10
	indexFanOut    = 16
	// maxIndexLevels is more than any file needs at that fan-out.
	maxIndexLevels = 16
	// A root with leaves below it ends in the place of the middle data block's entry, for region splits.
	midKeySize = 8 + 4 + 4
)

// entry points to a block. Its key is not after the block's first, and is after all before that.
// A Bloom filter's index has bare rows for keys, and so has every index once it is parsed.
type entry struct {
	extent
	key []byte
}

// index is the entries of one index block.
type index []entry

func (x index) appendRoot(dst []byte) []byte {
	for _, e := range x {
		dst = append(appendVint(e.append(dst), len(e.key)), e.key...)
	}
	return dst
}

// appendInner writes a leaf or intermediate block: a count, where each entry starts, and the entries.
func (x index) appendInner(dst []byte) []byte {
	dst = be.AppendUint32(be.AppendUint32(dst, uint32(len(x))), 0)
	end := 0
	for _, e := range x {
		end += e.encodedSize()
		dst = be.AppendUint32(dst, uint32(end))
	}
	for _, e := range x {
		dst = append(e.append(dst), e.key...)
	}
	return dst
}

func (e extent) append(dst []byte) []byte {
	return be.AppendUint32(be.AppendUint64(dst, uint64(e.offset)), uint32(e.size))
}

func (e entry) encodedSize() int { return 8 + 4 + len(e.key) }

func parseRoot(in *input, count int64) (x index) {
	for ; count > 0 && !in.short; count-- {
		x = append(x, entry{extent{in.int64(), in.int32()}, in.take(int(in.vint()))})
	}
	return x
}

func parseInner(in *input) (x index) {
	count := in.int32()
	ends := input{data: in.take(4 * (count + 1))}
	for start := ends.int32(); ends.left() > 0 && !in.short; {
		end := ends.int32()
		x = append(x, entry{extent{in.int64(), in.int32()}, in.take(end - start - entry{}.encodedSize())})
		start = end
	}
	return x
}

// cutKeys leaves only the row of each key, and reports whether all had one.
func (x index) cutKeys() (ok bool) {
	for i := range x {
		if x[i].key, ok = rowOf(x[i].key); !ok {
			return false
		}
	}
	return true
}

// inOrder reports whether the blocks lie one after another, and before limit. No index that passes
// can lead back to itself.
func (x index) inOrder(limit int64) bool {
	var end int64
	for _, e := range x {
		if e.offset < end || e.size < headerSize || e.offset > limit-int64(e.size) {
			return false
		}
		end = e.end()
	}
	return true
}

// before returns how many entries have a key that sorts before this one.
func (x index) before(key []byte) int {
	return sort.Search(len(x), func(i int) bool { return bytes.Compare(x[i].key, key) >= 0 })
}

// level gathers the entries of one level of the index, and writes them a block at a time.
type level struct {
	kind    kind
	open    index
	size    int
	written index // an entry for each block
	counts  []int // the entries in each block
}

// indexWriter builds the index of the data blocks. It holds one leaf, and an entry for each other.
type indexWriter struct {
	blocks    *blockWriter
	blockSize int
	leaves    level
	rawBytes  int64
}

func (w *indexWriter) add(l *level, e entry) {
	if l.size >= w.blockSize && len(l.open) >= indexFanOut {
		w.flush(l)
	}
	l.open, l.size = append(l.open, e), l.size+e.encodedSize()
}

func (w *indexWriter) flush(l *level) {
	payload := l.open.appendInner(nil)
	w.rawBytes += int64(len(payload))
	l.written = append(l.written, entry{w.blocks.write(l.kind, payload), l.open[0].key})
	l.counts = append(l.counts, len(l.open))
	l.open, l.size = l.open[:0], 0
}

// finish writes what is left of the index, with the root last, and describes it in the trailer.
func (w *indexWriter) finish(t *trailer) {
	top, levels := &w.leaves, int64(1)
	for ; len(top.written) > 0; levels++ {
		w.flush(top)
		above := &level{kind: intermediateIndex}
		for _, e := range top.written {
			w.add(above, e)
		}
		top = above
	}
	root := top.open.appendRoot(nil)
	if levels > 1 {
		root = w.appendMidKey(root)
	}
	t[fieldRootOffset] = w.blocks.write(rootIndex, root).offset
	t[fieldRootEntries], t[fieldIndexLevels] = int64(len(top.open)), levels
	t[fieldIndexBytes] = w.rawBytes + int64(len(root))
}

func (w *indexWriter) appendMidKey(dst []byte) []byte {
	total := 0
	for _, count := range w.leaves.counts {
		total += count
	}
	leaf, middle := 0, (total-1)/2
	for ; middle >= w.leaves.counts[leaf]; leaf++ {
		middle -= w.leaves.counts[leaf]
	}
	return be.AppendUint32(w.leaves.written[leaf].append(dst), uint32(middle))
}
