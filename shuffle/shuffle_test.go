package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

type record struct{ key, value string }

// fill adds the records through several writers at once.
func fill(t testing.TB, s *Shuffle, records []record) {
	t.Helper()
	var wg sync.WaitGroup
	for i := range s.opts.Writers {
		wg.Go(func() {
			w := s.Writer()
			for j := i; j < len(records); j += s.opts.Writers {
				err := w.Add([]byte(records[j].key), []byte(records[j].value))
				if j%5000 == 4999 { // closed writers' runs must make way
					err, w = cmp.Or(err, w.Close()), s.Writer()
				}
				if err != nil {
					t.Error(err)
				}
			}
			if err := w.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func randomKey(r *rand.Rand, shape int) string {
	switch shape {
	case 0:
		return fmt.Sprintf("%010d#\x01%010d", r.IntN(3000), r.IntN(1e6))
	case 1:
		return strings.Repeat("\x00", r.IntN(70)) + "\x00\x01\xff"[:r.IntN(4)]
	case 2:
		return strings.Repeat("long prefix ", 100) + fmt.Sprint(r.IntN(50))
	}
	key := make([]byte, r.IntN(20))
	for i := range key {
		key[i] = byte(r.IntN(1 << (1 + i%8)))
	}
	return string(key)
}

func TestRangesEqualASort(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		opts := Options{Memory: 64 << 10 << (3 * r.IntN(4)), Writers: 1 + r.IntN(4), Partitions: 1 + r.IntN(3)*r.IntN(20), Dir: t.TempDir()}
		compare := strings.Compare
		if seed%5 == 0 {
			opts.Compare = func(a, b []byte) int { return bytes.Compare(b, a) }
			compare = func(a, b string) int { return strings.Compare(b, a) }
		}
		records := make([]record, r.IntN(1<<(4+r.IntN(11))))
		want := make([][]record, opts.Partitions)
		for i := range records {
			records[i] = record{randomKey(r, int(seed%4)), strings.Repeat("v", r.IntN(200))}
			if r.IntN(2000) == 0 {
				records[i].value = strings.Repeat("V", r.IntN(2<<20))
			}
			p := HashPartition([]byte(records[i].key), opts.Partitions)
			want[p] = append(want[p], records[i])
		}
		s := New(opts)
		fill(t, s, records)
		if left, _ := os.ReadDir(opts.Dir); len(left) > 0 {
			t.Fatalf("seed %d: %v can be seen", seed, left)
		}
		for p := range want {
			got := readInRanges(t, s, p, 1+r.IntN(9))
			if !slices.IsSortedFunc(got, func(a, b record) int { return compare(a.key, b.key) }) {
				t.Fatalf("seed %d: partition %d is out of order", seed, p)
			}
			byBoth := func(a, b record) int { return cmp.Or(compare(a.key, b.key), strings.Compare(a.value, b.value)) }
			slices.SortFunc(got, byBoth)
			slices.SortFunc(want[p], byBoth)
			if n, _ := s.Size(p); !slices.Equal(got, want[p]) || n != int64(len(got)) {
				t.Fatalf("seed %d: partition %d has %d records and counts %d, want %d", seed, p, len(got), n, len(want[p]))
			}
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func readInRanges(t *testing.T, s *Shuffle, partition, n int) []record {
	t.Helper()
	bounds := slices.Concat([][]byte{nil}, s.Splits(partition, n), [][]byte{nil})
	if len(bounds) > n+1 {
		t.Fatalf("%d splits for %d ranges", len(bounds)-2, n)
	}
	ranges := make([][]record, len(bounds)-1)
	var wg sync.WaitGroup
	for i := range ranges {
		wg.Go(func() {
			it := s.Read(partition, bounds[i], bounds[i+1])
			for it.Next() {
				seen := ranges[i]
				if first := len(seen) == 0 || seen[len(seen)-1].key != string(it.Key()); it.NewGroup() != first {
					t.Errorf("NewGroup is %v at %q", !first, it.Key())
				}
				ranges[i] = append(ranges[i], record{string(it.Key()), string(it.Value())})
			}
			if err := it.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	return slices.Concat(ranges...)
}

func numbered(n int) []record {
	r := rand.New(rand.NewPCG(1, 2))
	records, value := make([]record, n), strings.Repeat("v", 120)
	for i := range records {
		records[i] = record{fmt.Sprintf("%010d#\x01%010d", r.IntN(n/10), i), value}
	}
	return records
}

func TestSplitsAreEvenAndOnlyWhatDoesNotFitSpills(t *testing.T) {
	for memory, spills := range map[int64]bool{64 << 10: true, 1 << 20: true, 8 << 20: false} {
		s := New(Options{Memory: memory, Writers: 2, Dir: t.TempDir()})
		fill(t, s, numbered(20000))
		bounds := slices.Concat([][]byte{nil}, s.Splits(0, 4), [][]byte{nil})
		for i := range bounds[1:] {
			n := 0
			for it := s.Read(0, bounds[i], bounds[i+1]); it.Next(); {
				n++
			}
			if n < 4000 || n > 6000 {
				t.Errorf("memory %d: range %d has %d of 20000 records", memory, i, n)
			}
		}
		if s.Spilled() > 0 != spills {
			t.Errorf("memory %d: spilled %d bytes", memory, s.Spilled())
		}
		_ = s.Close()
	}
}

func TestDamageIsFound(t *testing.T) {
	s := New(Options{Memory: 1 << 20, Dir: t.TempDir()})
	defer s.Close()
	fill(t, s, numbered(10000))
	if _, err := s.levels[0][0].file.WriteAt([]byte("?"), 5000); err != nil {
		t.Fatal(err)
	}
	it := s.Read(0, nil, nil)
	for it.Next() {
		if bytes.Contains(it.Value(), []byte("?")) {
			t.Fatal("a damaged record was returned")
		}
	}
	if !errors.Is(it.Err(), errDamaged) {
		t.Fatalf("got %v", it.Err())
	}
}

func TestSpillErrors(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, opts := range map[string]Options{missing: {Dir: missing}, "context canceled": {Context: cancelled}} {
		opts.Memory = 64 << 10
		w := New(opts).Writer()
		for range 1000 {
			_ = w.Add([]byte("key"), make([]byte, 100)) // Close reports it again
		}
		if err := w.Close(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkShuffle(b *testing.B) {
	var keys [][]byte
	for _, r := range numbered(1_500_000) {
		keys = append(keys, []byte(r.key))
	}
	value := make([]byte, 120)
	for _, memory := range []int64{1 << 30, 32 << 20} {
		b.Run(fmt.Sprint(memory>>20, "MiB"), func(b *testing.B) {
			for b.Loop() {
				s := New(Options{Memory: memory})
				w := s.Writer()
				for _, key := range keys {
					_ = w.Add(key, value) // Close reports it again
				}
				err := w.Close()
				n := 0
				for it := s.Read(0, nil, nil); it.Next(); {
					n++
				}
				if err = cmp.Or(err, s.Close()); err != nil || n != len(keys) {
					b.Fatal(n, err)
				}
			}
		})
	}
}
