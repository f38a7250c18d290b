package keyset_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowfold/rowfold/keyset"
)

func ExampleIntsBuilder() {
	var b keyset.IntsBuilder
	b.Add(78, -1, 4_000_000_000, 78)
	set := b.Build()
	fmt.Println(set.Len(), set.Has(78), set.Has(79))
	// Output: 3 true false
}

func read(file []byte) (keyset.Set, error) {
	return keyset.Read(bytes.NewReader(file), int64(len(file)))
}

func write(t testing.TB, s keyset.Set) []byte {
	t.Helper()
	var file bytes.Buffer
	n, err := s.WriteTo(&file)
	if check(t, err); n != int64(file.Len()) {
		t.Fatalf("wrote %d bytes and reported %d", file.Len(), n)
	}
	return file.Bytes()
}

func reread(t *testing.T, s keyset.Set) keyset.Set {
	t.Helper()
	back, err := read(write(t, s))
	check(t, err)
	return back
}

// clusters draws keys in a few stretches, each crowded or scattered, some at the ends of the range.
func clusters(r *rand.Rand) (keys []int64) {
	for range 1 + r.IntN(5) {
		base := []int64{0, -5000, 1<<24 - 100, 1 << 32, math.MinInt64, math.MaxInt64 - 70_000, r.Int64()}[r.IntN(7)]
		span := []int64{10, 70_000, 1 << 25, 1 << 40, math.MaxInt64}[r.IntN(5)]
		for range []int{1, 300, 5000, 70_000}[r.IntN(4)] {
			keys = append(keys, base+r.Int64N(span))
		}
	}
	if r.IntN(2) == 0 {
		r.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	}
	return keys
}

func TestIntsEqualASortedList(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		keys := clusters(r)
		var all []int64 // the repeats, and then the set
		b := keyset.IntsBuilder{Limit: []int64{0, 0, 1, 3 << 20}[seed%4], Repeat: func(key int64) { all = append(all, key) }}
		b.Add(keys...)
		built := b.Build()
		slices.Sort(keys)
		distinct := slices.Compact(slices.Clone(keys))
		if all = append(all, distinct...); !slices.Equal(slices.Sorted(slices.Values(all)), keys) {
			t.Fatalf("seed %d: the repeats are wrong", seed)
		}
		for _, s := range []*keyset.Ints{built, reread(t, built).(*keyset.Ints)} {
			var got []int64
			for batch := range s.Ascending() {
				got = append(got, batch...)
			}
			if info := s.Info(); !slices.Equal(got, distinct) || s.Len() != uint64(len(got)) || info.Keys != s.Len() || *info.Min != got[0] || *info.Max != got[len(got)-1] {
				t.Fatalf("seed %d: %d keys, Len %d, want %d", seed, len(got), s.Len(), len(distinct))
			}
			for range 2000 {
				key := keys[r.IntN(len(keys))] + r.Int64N(3) - 1
				if _, want := slices.BinarySearch(distinct, key); s.Has(key) != want {
					t.Fatalf("seed %d: Has(%d) is not %v", seed, key, want)
				}
			}
		}
	}
}

func TestIntsTakeLittleMemory(t *testing.T) {
	const n = 1 << 20
	for name, c := range map[string]struct {
		key   func(i int64) int64
		bytes int64
	}{
		"dense":     {func(i int64) int64 { return 1e15 + 8*i }, 4 << 20},
		"clustered": {func(i int64) int64 { return 2000 * i }, 3 * n},
		"scattered": {func(i int64) int64 { return i << 40 }, 8 * n},
	} {
		var b keyset.IntsBuilder
		for i := range int64(n) {
			b.Add(c.key(i))
		}
		if got := b.Build().Bytes(); got > c.bytes {
			t.Errorf("%s keys take %d bytes", name, got)
		}
	}
	var b keyset.IntsBuilder
	for i := range int64(4 * n) {
		b.Add(i % 100 << 40)
	}
	if b.Bytes() > 2<<20 {
		t.Errorf("100 keys, often repeated, take %d bytes", b.Bytes())
	}
}

func smallFiles(t testing.TB) [][]byte {
	var b keyset.IntsBuilder
	for i := range int64(100) {
		b.Add(3*i, i%3<<40)
	}
	bloom, err := keyset.NewBloom(10, 0.01)
	check(t, err)
	bloom.Add(address(1))
	return [][]byte{write(t, b.Build()), write(t, bloom), write(t, b.Build())}
}

func TestDamageIsNoticed(t *testing.T) {
	for _, file := range smallFiles(t) {
		_, err := read(file)
		check(t, err)
		for i := range file {
			flipped := slices.Clone(file)
			flipped[i] ^= 0x10
			for _, damaged := range [][]byte{flipped, file[:i], append(slices.Clone(file), 0)} {
				if _, err := read(damaged); err == nil {
					t.Fatalf("damage at byte %d of %d is not noticed", i, len(file))
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range smallFiles(f) {
		f.Add(file[:len(file)-4])
	}
	f.Add([]byte("\xff\xff\xff\xff\x00\x00\x00\x02\x01\x00\x00\x00\x28x"))
	f.Fuzz(func(t *testing.T, body []byte) {
		switch s, _ := read(binary.BigEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body))); s := s.(type) {
		case *keyset.Ints:
			for batch := range s.Ascending() {
				if !s.Has(batch[0]) {
					t.Errorf("the set lists %d and denies it", batch[0])
				}
			}
		case *keyset.Bloom:
			if s.Add(body); !s.Has(body) {
				t.Error("the filter denies a member")
			}
		}
	})
}
