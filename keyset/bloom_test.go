package keyset_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/keyset"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func address(i int) []byte {
	return append(strconv.AppendInt([]byte("user"), int64(i), 10), "@example.org"...)
}

func TestBloomKeepsItsRate(t *testing.T) {
	const probes = 1_000_000
	for _, c := range []struct {
		n    int
		rate float64
	}{{100_000, 0.3}, {100_000, 0.01}, {50_000, 0.001}, {2000, 0.001}} {
		built, err := keyset.NewBloom(uint64(c.n), c.rate)
		check(t, err)
		for i := range c.n {
			built.Add(address(i))
		}
		b, wrong := reread(t, built).(*keyset.Bloom), 0
		for i := range c.n + probes {
			if has := b.Has(address(i)); !has && i < c.n {
				t.Fatalf("%+v: member %d is denied", c, i)
			} else if has && i >= c.n {
				wrong++
			}
		}
		info := b.Info()
		for what, rate := range map[string]float64{"measured": float64(wrong) / probes, "reported": info.ErrorRate} {
			if math.Abs(rate/c.rate-1) > 0.2 {
				t.Errorf("%+v: the %s rate is %v", c, what, rate)
			}
		}
		if math.Abs(float64(info.Keys)/float64(c.n)-1) > 0.02 || info.Added != uint64(c.n) {
			t.Errorf("%+v: %+v", c, info)
		}
	}
}

func TestBloomRefusesBadShapes(t *testing.T) {
	for _, rate := range []float64{0, 1, -1, math.NaN()} {
		if _, err := keyset.NewBloom(10, rate); err == nil {
			t.Errorf("the rate %v is accepted", rate)
		}
	}
	if _, err := keyset.NewBloom(math.MaxUint64, 0.01); err == nil {
		t.Error("a filter beyond the limit is accepted")
	}
	if _, err := keyset.NewBloomBits(1<<31, 3, keyset.Murmur); err == nil {
		t.Error("a filter beyond Hadoop's limit is accepted")
	}
}

func TestHadoopAgrees(t *testing.T) {
	const size, hashes, members = 4099, 3, 1000
	dir, random := t.TempDir(), rand.NewChaCha8([32]byte{})
	var keys [][]byte
	var text, answers []byte
	for i := range 3 * members {
		key := make([]byte, 1+i%40)
		_, _ = random.Read(key)
		keys, text = append(keys, key), fmt.Appendf(text, "%x\n", key)
	}
	check(t, os.WriteFile(filepath.Join(dir, "keys"), text, 0o666))
	files := map[keyset.Hash][]byte{}
	for _, hash := range []keyset.Hash{keyset.Jenkins, keyset.Murmur} {
		b, err := keyset.NewBloomBits(size, hashes, hash)
		check(t, err)
		for _, key := range keys[:members] {
			b.Add(key)
		}
		var file bytes.Buffer
		_, err = b.WriteHadoop(&file)
		check(t, err)
		files[hash] = file.Bytes()
		check(t, os.WriteFile(filepath.Join(dir, string(hash)), file.Bytes(), 0o666))
		back, err := read(file.Bytes())
		check(t, err)
		for _, key := range keys {
			answers = fmt.Appendln(answers, back.(*keyset.Bloom).Has(key))
		}
	}
	program, err := filepath.Abs("testdata/HadoopBloom.java")
	check(t, err)
	if got := testenv.Java(t, program, dir, fmt.Sprint(size), fmt.Sprint(hashes), fmt.Sprint(members)); got != string(answers) {
		t.Error("Hadoop gives other answers from our files")
	}
	for hash, ours := range files {
		theirs, err := os.ReadFile(filepath.Join(dir, string(hash)+".java"))
		if check(t, err); !bytes.Equal(ours, theirs) {
			t.Errorf("Hadoop writes another file under %s", hash)
		}
	}
}
