package keys

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/keyset"
	"github.com/rowfold/rowfold/shuffle"
)

// Dedup prints the first occurrence of each line, in the input's order. It prints lines as they come for as long as
// the distinct ones fit in memory. Later lines are numbered and sorted, and printed when the input ends.
func Dedup(ctx context.Context, in Input, w io.Writer, memory int64) error {
	byLine := shuffle.New(shuffle.Options{Context: ctx, Memory: memory / 8})
	defer byLine.Close()
	late := byLine.Writer()
	err := dedupInMemory(ctx, in, w, newLineTable(memory*5/8), late)
	if err = cmp.Or(err, late.Close()); err != nil {
		return err
	}
	byNumber := shuffle.New(shuffle.Options{Context: ctx, Memory: memory / 2})
	defer byNumber.Close()
	firsts, it := byNumber.Writer(), byLine.Read(0, nil, nil)
	if err := cmp.Or(keepFirsts(it, firsts), it.Close(), firsts.Close()); err != nil {
		return err
	}
	p := pick(byNumber, All)
	return p.print(ctx, w, p.Value)
}

// dedupInMemory prints new lines until the table is full, and from then on gives them to late with their numbers.
// There a line's hash goes before it, because lines such as addresses begin alike and so are slow to sort.
func dedupInMemory(ctx context.Context, in Input, w io.Writer, table *lineTable, late *shuffle.Writer) error {
	seed := rand.Uint64() // or whoever supplies the lines could make them collide
	hash := func(b *block) {
		b.splitText()
		b.hashes = b.hashes[:0]
		for _, key := range b.keys {
			b.hashes = append(b.hashes, xxh3.HashSeed(key, seed))
		}
	}
	var (
		full   bool
		count  uint64
		number [8]byte
		record []byte
	)
	return in.scan(ctx, hash, func(b *block) error {
		if full = full || !table.reserve(len(b.keys), len(b.text)); !full {
			b.out = table.add(b.keys, b.hashes) // lent, and only read
			return nil
		}
		for i, key := range b.keys {
			if _, found := table.find(key, b.hashes[i]); !found {
				count++
				binary.BigEndian.PutUint64(number[:], count)
				record = append(binary.BigEndian.AppendUint64(record[:0], b.hashes[i]), key...)
				if err := late.Add(record, number[:]); err != nil {
					return err
				}
			}
		}
		return nil
	}, writeTo(w))
}

// keepFirsts reads the records of late, and writes each line under its least number.
func keepFirsts(it *shuffle.Iterator, firsts *shuffle.Writer) error {
	var line, least []byte
	for more := it.Next(); more; {
		line, least = append(line[:0], it.Key()[8:]...), append(least[:0], it.Value()...)
		for more = it.Next(); more && !it.NewGroup(); more = it.Next() {
			if string(it.Value()) < string(least) {
				copy(least, it.Value())
			}
		}
		if err := firsts.Add(least, line); err != nil {
			return err
		}
	}
	return nil
}

// DedupBloom prints the lines that the filter has not seen, and adds them to it. A false positive drops a new line.
func DedupBloom(ctx context.Context, in Input, w io.Writer, filter *keyset.Bloom) error {
	return in.scan(ctx, (*block).splitText, func(b *block) error {
		for _, key := range b.keys {
			if filter.Add(key) {
				b.print(key)
			}
		}
		return nil
	}, writeTo(w))
}
