package keys

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
)

func input(text string) Input { return Input{"keys.txt", strings.NewReader(text)} }

func text[T any](keys []T) string {
	var out []byte
	for _, key := range keys {
		out = fmt.Appendln(out, key)
	}
	return string(out)
}

// sorted is what a sort should print.
func sorted[T cmp.Ordered](keys []T, mode Mode) (want []T) {
	keys = slices.Sorted(slices.Values(keys))
	for i, key := range keys {
		if mode != Dups || i > 0 && keys[i-1] == key {
			want = append(want, key)
		}
	}
	if mode != All {
		want = slices.Compact(want)
	}
	return want
}

// The memories make a job spill at once, half-way, or never.
var memories = []int64{64 << 10, 4 << 20, 1 << 30}

func TestSortInts(t *testing.T) {
	for seed, span := range []int64{1000, 1 << 18, 1 << 26, math.MaxInt64} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		keys := []int64{math.MinInt64, math.MaxInt64, 0, 9999, 10000, math.MaxInt64, -1}
		for len(keys) < 200_000 {
			keys = append(keys, r.Int64N(span)-span/8, keys[r.IntN(len(keys))]>>r.IntN(2))
		}
		in := text(keys)
		for _, mode := range []Mode{All, Unique, Dups} {
			want := text(sorted(keys, mode))
			for _, memory := range memories {
				var out strings.Builder
				if err := SortInts(t.Context(), input(in), &out, mode, memory); err != nil || out.String() != want {
					t.Errorf("span %d, mode %d, memory %d: %d bytes, want %d; %v", span, mode, memory, out.Len(), len(want), err)
				}
			}
		}
	}
}

func TestSortTextAndDedup(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	keys := []string{strings.Repeat("long", blockBytes), "\xff\x00", " a", "a", "a "}
	for len(keys) < 150_000 {
		keys = append(keys, "https://example.org/"+strconv.Itoa(r.IntN(100_000)))
	}
	keys = append(keys, keys[:5]...)
	var firsts []string
	seen := map[string]bool{}
	for _, key := range keys {
		if !seen[key] {
			firsts, seen[key] = append(firsts, key), true
		}
	}
	for i, memory := range []int64{64 << 10, 6 << 20, 1 << 30} {
		var out strings.Builder
		if err := Dedup(t.Context(), input(text(keys)), &out, memory); err != nil || out.String() != text(firsts) {
			t.Errorf("dedup in %d bytes: %v", memory, err)
		}
		out.Reset()
		if err := SortText(t.Context(), input(text(keys)), &out, Mode(i), memory); err != nil || out.String() != text(sorted(keys, Mode(i))) {
			t.Errorf("sort in %d bytes: %v", memory, err)
		}
	}
}

func TestLinesThatShareAHashStayApart(t *testing.T) {
	table, lines := newLineTable(1<<20), bytes.Fields([]byte("ab a abc ab b a"))
	if !table.reserve(len(lines), 100) {
		t.Fatal("no room")
	}
	if got := table.add(lines, slices.Repeat([]uint64{math.MaxUint64}, len(lines))); string(got) != "ab\na\nabc\nb\n" {
		t.Errorf("added %q", got)
	}
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	if _, err := z.Write([]byte("3\n1\n3\n")); cmp.Or(err, z.Close()) != nil {
		t.Fatal(err)
	}
	for _, in := range []string{"3\n1\n3", "3\r\n1\r\n3\r\n", "\ufeff3\n1\n3\n", "\n3\n\r\n1\n3\n\n", "\xff\xfe3\x00\n\x001\x00\n\x003\x00", zipped.String()} {
		var sorted, distinct strings.Builder
		slow := Input{"pipe", iotest.OneByteReader(strings.NewReader(in))}
		err := cmp.Or(SortInts(t.Context(), input(in), &sorted, All, 1<<20), Dedup(t.Context(), slow, &distinct, 1<<20))
		if err != nil || sorted.String() != "1\n3\n3\n" || distinct.String() != "3\n1\n" {
			t.Errorf("%q gives %q and %q; %v", in, &sorted, &distinct, err)
		}
	}
	if err := Dedup(t.Context(), input(zipped.String()[:zipped.Len()-3]), io.Discard, 1<<20); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut file gives %v", err)
	}
}

func TestBadLinesAreNamed(t *testing.T) {
	for in, want := range map[string]string{
		"id\n1\n": `keys.txt, line 1: "id" is not an integer`,
		strings.Repeat("1\n\n", 400_000) + "1.5\nx\n": `keys.txt, line 800001: "1.5" is not an integer`,
		"1\n9223372036854775808":                      `line 2: "9223372036854775808" is not an integer of 64 bits`,
		strings.Repeat("1", 2*MaxLine):                "longer than the limit",
	} {
		var out strings.Builder
		if err := SortInts(t.Context(), input(in), &out, All, 1<<30); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("the error is %v after %d bytes, want %s", err, out.Len(), want)
		}
	}
	if err := Dedup(t.Context(), input("a\rb\ra\r"), io.Discard, 1<<20); !errors.Is(err, errBareReturn) {
		t.Errorf("bare carriage returns give %v", err)
	}
}

func TestFilterPrintsLinesAsTyped(t *testing.T) {
	set, err := BuildInts(t.Context(), input("7\n-1\n"))
	if err != nil {
		t.Fatal(err)
	}
	for keep, want := range map[bool]string{true: "007\n -1\n", false: "+8\n1\n"} {
		var out strings.Builder
		if err := Filter(t.Context(), input("007\n \n+8\r\n -1\n1"), &out, set, keep); err != nil || out.String() != want {
			t.Errorf("keep %v gives %q; %v", keep, &out, err)
		}
	}
}

func TestDedupAnswersAnOpenPipe(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in, feed := io.Pipe()
	answers, out := io.Pipe()
	defer feed.Close()
	done := make(chan error)
	go func() { done <- Dedup(ctx, Input{"pipe", in}, out, 1<<20) }()
	lines := bufio.NewScanner(answers)
	for _, page := range []string{"https://a", "https://b"} {
		if fmt.Fprintf(feed, "https://a\n%s\n", page); !lines.Scan() || lines.Text() != page {
			t.Fatalf("got %q, want %s", lines.Text(), page)
		}
	}
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("the job outlived its context")
	}
}

func FuzzParseInts(f *testing.F) {
	f.Add("1\n-12345678\n123456789012345\r\n1234567890123456\n 12345678901234567\n\n+07\n-\n")
	f.Fuzz(func(t *testing.T, in string) {
		b := &block{text: append(make([]byte, 0, len(in)+slack), in+"\n"...)}
		b.parseInts()
		var want []int64
		for line := range strings.Lines(in) {
			if line = strings.TrimSpace(line); line != "" {
				key, err := strconv.ParseInt(line, 10, 64)
				if err != nil {
					if b.err == nil {
						t.Errorf("%q is accepted", line)
					}
					return
				}
				want = append(want, key)
			}
		}
		if b.formatInts(); b.err != nil || string(b.out) != text(want) {
			t.Errorf("got %q, want %v; %v", b.out, want, b.err)
		}
	})
}
