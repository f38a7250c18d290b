package row_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

func encode(t *testing.T, p row.KeyPart, value []byte) []byte {
	t.Helper()
	part, fits := p.Append(nil, value)
	if !fits {
		t.Fatalf("%q does not fit %+v", value, p)
	}
	return part
}

// The manual's vectors are rows such as: | decimal(5,2) | `-1.50` | `-99850` |
func TestVectorsOfTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/layout.md")
	if err != nil {
		t.Fatal(err)
	}
	vectors := regexp.MustCompile("(?m)^\\| ([a-z]+)(?:\\((\\d+),?(\\d*)\\))? \\| `(.*)` \\| `(.*)` \\|$").FindAllStringSubmatch(string(manual), -1)
	if len(vectors) < 30 {
		t.Fatalf("found only %d vectors", len(vectors))
	}
	for _, v := range vectors {
		p := row.KeyPart{Kind: schema.Kind(v[1])}
		p.Width, _ = strconv.Atoi(v[2])
		p.Scale, _ = strconv.Atoi(v[3])
		var value []byte
		if v[4] != "NULL" {
			if value, err = row.ParseLiteral(schema.Type{Kind: p.Kind}, v[4]); err != nil {
				t.Fatal(err)
			}
		}
		if got := encode(t, p, value); string(got) != v[5] {
			t.Errorf("%s %s gives %s, and the manual says %s", v[1], v[4], got, v[5])
		}
	}
}

// inOrder checks that two values' parts compare as want, alone and with another part behind them.
func inOrder(t *testing.T, p row.KeyPart, a, b []byte, want int) {
	t.Helper()
	x, y := encode(t, p, a), encode(t, p, b)
	if bytes.Compare(x, y) != want || want != 0 && strings.Compare(string(x)+"#5", string(y)+"#5") != want {
		t.Fatalf("%q and %q compare as %d, but their parts %s and %s do not", a, b, want, x, y)
	}
}

func TestKeysSortAsTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	integer := func() int64 { return int64(random.Uint64()) >> random.IntN(64) }
	text := func() []byte {
		b := make([]byte, random.IntN(4))
		for i := range b {
			b[i] = "\x00 !#$%&0a\xff"[random.IntN(10)]
		}
		return b
	}
	for range 20_000 {
		i, j := integer(), integer()
		inOrder(t, row.KeyPart{Kind: schema.Int, Width: 19}, fmt.Append(nil, i), fmt.Append(nil, j), cmp.Compare(i, j))
		if back, ok := (row.KeyPart{Kind: schema.Int, Width: 19}).Value(encode(t, row.KeyPart{Kind: schema.Int, Width: 19}, fmt.Append(nil, i))); !ok || string(back) != fmt.Sprint(i) {
			t.Fatalf("%d reads back as %s", i, back)
		}

		x, y := float64(i%100000)/1000, float64(j%100000)/1000
		for _, p := range []row.KeyPart{{Kind: schema.Decimal, Width: 5, Scale: 3}, {Kind: schema.Decimal}} {
			inOrder(t, p, fmt.Appendf(nil, "%.3f", x), fmt.Appendf(nil, "%.3f", y), cmp.Compare(x, y))
		}
		x, y = x*math.Pow10(random.IntN(60)-30), y*math.Pow10(random.IntN(60)-30)
		inOrder(t, row.KeyPart{Kind: schema.Float}, row.AppendFloat(nil, x, 64), row.AppendFloat(nil, y, 64), cmp.Compare(x, y))

		a, b := text(), text()
		for _, kind := range []schema.Kind{schema.Text, schema.Binary} {
			inOrder(t, row.KeyPart{Kind: kind}, a, b, bytes.Compare(a, b))
			inOrder(t, row.KeyPart{Kind: kind}, nil, b, -1)
		}
	}

	for kind, ascending := range map[schema.Kind]string{
		schema.Float: "-Infinity|-1e+300|-1.25|-1.2|0|5e-324|1|Infinity|NaN",
		schema.Date:  "-infinity|4713-01-01 BC|0200-05-01 BC|0200-05-02 BC|0001-12-31 BC|0000-00-00|1974-00-00|9999-12-31|10000-01-01|5874897-12-31|infinity",
		schema.Time:  "-838:59:59|-100:00:00|-00:00:01.5|-00:00:01|00:00:00|00:00:00.000001|00:00:00.1|99:59:59|100:00:00",
		schema.DateTime: "0001-01-01 23:00:00 BC|2021-03-14 02:30:00|2021-03-14 02:30:00.05|2021-03-14 02:30:00.5|" +
			"294276-12-31 23:59:59",
	} {
		values := strings.Split(ascending, "|")
		for i := range values[1:] {
			inOrder(t, row.KeyPart{Kind: kind}, []byte(values[i]), []byte(values[i+1]), -1)
		}
	}
}

func TestAValueThatIsTooWideDoesNotFit(t *testing.T) {
	for value, p := range map[string]row.KeyPart{
		"10000000000": {Kind: schema.Int, Width: 10},
		"-1000":       {Kind: schema.Int, Width: 3},
		"1.005":       {Kind: schema.Decimal, Width: 5, Scale: 2},
		"1000":        {Kind: schema.Decimal, Width: 5, Scale: 2},
	} {
		if part, fits := p.Append(nil, []byte(value)); fits {
			t.Errorf("%s fits %+v as %s", value, p, part)
		}
	}
}
