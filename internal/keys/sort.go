package keys

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"math"

	"github.com/rowfold/rowfold/keyset"
	"github.com/rowfold/rowfold/shuffle"
)

// Mode says which keys a sort prints.
type Mode int

// The modes.
const (
	All    Mode = iota // each key as often as it occurs
	Unique             // each key once
	Dups               // each key that occurs more than once, once
)

// picker reads those records of a shuffle that a mode prints.
type picker struct {
	*shuffle.Iterator
	mode Mode
	nth  int // of the record among those with its key
}

func pick(sorted *shuffle.Shuffle, mode Mode) *picker {
	return &picker{Iterator: sorted.Read(0, nil, nil), mode: mode}
}

func (p *picker) Next() bool {
	for p.Iterator.Next() {
		if p.nth++; p.NewGroup() {
			p.nth = 1
		}
		if p.mode == All || p.mode == Unique && p.nth == 1 || p.mode == Dups && p.nth == 2 {
			return true
		}
	}
	return false
}

// print prints the part of each record that line picks, and closes the picker.
func (p *picker) print(ctx context.Context, w io.Writer, line func() []byte) error {
	out := bufio.NewWriterSize(w, blockBytes)
	for n := 0; p.Next() && (n%4096 > 0 || ctx.Err() == nil); n++ {
		_, _ = out.Write(line()) // the writer keeps its error
		if out.WriteByte('\n') != nil {
			break
		}
	}
	return cmp.Or(p.Close(), ctx.Err(), out.Flush())
}

// SortText prints the lines in the order of their bytes.
func SortText(ctx context.Context, in Input, w io.Writer, mode Mode, memory int64) error {
	sorted := shuffle.New(shuffle.Options{Context: ctx, Memory: memory * 3 / 4})
	defer sorted.Close()
	lines := sorted.Writer()
	err := in.scan(ctx, (*block).splitText, func(b *block) error {
		for _, key := range b.keys {
			if err := lines.Add(key, nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err = cmp.Or(err, lines.Close()); err != nil {
		return err
	}
	p := pick(sorted, mode)
	return p.print(ctx, w, p.Key)
}

// intSorter sorts integers by setting their bits. What a bitmap cannot tell, or cannot hold, goes to a shuffle.
type intSorter struct {
	memory        int64
	seen, repeats keyset.IntsBuilder
	spill         *shuffle.Writer // under All, the repeats; once overflowed, all keys
	overflowed    bool
	record        [8]byte
	err           error
}

// SortInts prints the integers in ascending order.
func SortInts(ctx context.Context, in Input, w io.Writer, mode Mode, memory int64) error {
	spilled := shuffle.New(shuffle.Options{Context: ctx, Memory: memory / 8})
	defer spilled.Close()
	s := &intSorter{memory: memory - memory/8, spill: spilled.Writer()}
	s.seen.Limit = max(s.memory, 1)
	switch mode {
	case All:
		s.seen.Repeat = s.spillKey
	case Dups:
		s.seen.Repeat = func(key int64) { s.repeats.Add(key) }
	case Unique:
	}
	if err := in.scan(ctx, (*block).parseInts, s.add); err != nil {
		_ = s.spill.Close() // the first error is the cause
		return err
	}
	set := s.seen.Build()
	if mode == Dups {
		set = s.repeats.Build()
	}
	if err := cmp.Or(s.err, s.spill.Close()); err != nil {
		return err
	}
	it := pick(spilled, mode)
	done := make(chan struct{})
	err := pipeline(ctx, func(take func() *block, emit func(*block)) error {
		defer close(done)
		for keys := range merged(set, it) {
			b := take()
			if b == nil {
				break
			}
			b.ints = append(b.ints[:0], keys...)
			emit(b)
		}
		return it.Close()
	}, (*block).formatInts, writeTo(w))
	<-done // before the shuffle is closed under it
	return err
}

func (s *intSorter) add(b *block) error {
	if s.overflowed {
		s.spillAll(b.ints)
		return s.err
	}
	s.repeats.Limit = max(s.memory-s.seen.Bytes(), 1)
	s.seen.Add(b.ints...)
	// Keys too scattered for a bitmap are sorted faster by the shuffle than in a long list.
	loose := s.seen.LooseBytes() + s.repeats.LooseBytes()
	if s.overflowed = loose > min(s.memory/4, 128<<20) || s.seen.Bytes()+s.repeats.Bytes()-loose > s.memory; s.overflowed {
		for _, builder := range [...]*keyset.IntsBuilder{&s.seen, &s.repeats} {
			for keys := range builder.Build().Ascending() {
				s.spillAll(keys)
			}
		}
	}
	return s.err
}

func (s *intSorter) spillAll(keys []int64) {
	for _, key := range keys {
		s.spillKey(key)
	}
}

// spillKey flips the sign bit, so that the bytes sort as the numbers do.
func (s *intSorter) spillKey(key int64) {
	if s.err == nil {
		binary.BigEndian.PutUint64(s.record[:], uint64(key^math.MinInt64))
		s.err = s.spill.Add(s.record[:], nil)
	}
}

// merged yields, in ascending batches, the keys of a set and the spilled ones.
func merged(set *keyset.Ints, spilled *picker) iter.Seq[[]int64] {
	const batchKeys = 1 << 15
	return func(yield func([]int64) bool) {
		var (
			batch []int64
			next  int64
			more  bool
		)
		advance := func() {
			if more = spilled.Next(); more {
				next = int64(binary.BigEndian.Uint64(spilled.Key())) ^ math.MinInt64
			}
		}
		flush := func() bool {
			keys := batch
			batch = batch[:0]
			return yield(keys)
		}
		drain := func(upTo int64) bool {
			for ; more && next <= upTo; advance() {
				if batch = append(batch, next); len(batch) >= batchKeys && !flush() {
					return false
				}
			}
			return true
		}
		advance()
		for keys := range set.Ascending() {
			for more && next <= keys[len(keys)-1] {
				n := 0
				for keys[n] < next {
					n++
				}
				if batch, keys = append(batch, keys[:n]...), keys[n:]; !drain(keys[0]) {
					return
				}
			}
			if batch = append(batch, keys...); !flush() {
				return
			}
		}
		_ = drain(math.MaxInt64) && flush()
	}
}
