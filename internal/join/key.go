package join

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// keyColumn is one column of a key. Two values are equal if their bytes are, once they are normalised.
type keyColumn struct {
	schema.Column
	at      int
	numeric bool // whether 1.50 equals 01.5, and -0 equals 0

	// Whether any value ends in ".0", and any does not.
	pointZero, other atomic.Bool
}

func (c *keyColumn) fractional() bool { return c.Kind == schema.Decimal || c.Kind == schema.Float }

// checkKeys reports text keys that could not match only because one side spells whole numbers as floats, as pandas does beside a NULL.
func (j *Join) checkKeys() error {
	for _, s := range []*side{j.left, j.right} {
		for i, c := range s.key {
			if twin := j.other(s).key[i]; c.pointZero.Load() && !c.other.Load() && twin.other.Load() && !twin.pointZero.Load() {
				return fmt.Errorf(`no key matches, as each %s of %s ends in ".0" and no %s of %s does; pass --numeric to compare them as numbers`,
					c.Name, s.Table.Name, twin.Name, j.other(s).Table.Name)
			}
		}
	}
	return nil
}

func (c *keyColumn) normalise(value []byte) []byte {
	numeric := c.numeric
	if c.Kind == schema.Mixed {
		var kind schema.Kind
		if kind, value = row.Unmix(value); value == nil {
			return []byte{}
		}
		numeric = numeric || kind == schema.Float
	}
	if !numeric {
		return value
	}
	number, negative := bytes.CutPrefix(value, []byte{'-'})
	whole, fraction, _ := bytes.Cut(number, []byte{'.'})
	notDigit := func(c byte) bool { return c-'0' > 9 }
	if len(whole) == 0 || slices.ContainsFunc(whole, notDigit) || slices.ContainsFunc(fraction, notDigit) {
		return value
	}
	start, end := len(whole)-max(len(bytes.TrimLeft(whole, "0")), 1), len(whole)
	if n := len(bytes.TrimRight(fraction, "0")); n > 0 {
		end += 1 + n
	}
	switch number = number[start:end]; {
	case !negative || string(number) == "0":
		return number
	case start == 0:
		return value[:1+end]
	}
	return append([]byte{'-'}, number...)
}

// keyed is a batch of rows with the key of each. A key is encoded as a row is, so none is a prefix of
// another. It is empty if it has a NULL, which matches nothing.
type keyed struct {
	rows, keys row.Batch
	values     [][]byte
}

func (k *keyed) findKeys(columns []*keyColumn) {
	last := 0
	for _, c := range columns {
		last = max(last, c.at)
	}
	k.values = slices.Grow(k.values[:0], last+1)[:last+1]
	k.keys.Reset()
	for i := range k.rows.Len() {
		k.rows.Row(i).Split(k.values)
		start := len(k.keys.Data)
		for _, column := range columns {
			value := k.values[column.at]
			if value == nil {
				k.keys.Data = k.keys.Data[:start]
				break
			}
			if column.numeric || column.Kind == schema.Mixed {
				value = column.normalise(value)
			}
			seen := &column.other
			if n := len(value); n > 2 && value[n-2] == '.' && value[n-1] == '0' {
				seen = &column.pointZero
			}
			if !seen.Load() {
				seen.Store(true)
			}
			k.keys.Data = row.Append(k.keys.Data, value)
		}
		k.keys.EndRow()
	}
}

func hash(key []byte) uint64 { return xxh3.Hash(key) }
