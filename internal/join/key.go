package join

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// keyColumn is one column of a key. Two values are equal if their bytes are, once they are normalised.
type keyColumn struct {
	schema.Column
	at      int
	numeric bool // whether 1.50 equals 1.5, and -0 equals 0
}

// compare settles how two columns are compared: as numbers if either has fractions, and else as text.
func compare(a, b *keyColumn) {
	fractional := func(c *keyColumn) bool { return c.Kind == schema.Decimal || c.Kind == schema.Float }
	a.numeric = fractional(a) || fractional(b)
	b.numeric = a.numeric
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
	if point := bytes.IndexByte(value, '.'); point > 0 && !slices.ContainsFunc(value[point+1:], func(c byte) bool { return c-'0' > 9 }) {
		value = bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte{'.'})
	}
	if string(value) == "-0" {
		return value[1:]
	}
	return value
}

// keyed is a batch of rows with the key of each. A key is encoded as a row is, so none is a prefix of
// another. It is empty if it has a NULL, which matches nothing.
type keyed struct {
	rows, keys row.Batch
	values     [][]byte
}

func (k *keyed) findKeys(columns []keyColumn) {
	last := 0
	for _, c := range columns {
		last = max(last, c.at)
	}
	k.values = slices.Grow(k.values[:0], last+1)[:last+1]
	k.keys.Reset()
	for i := range k.rows.Len() {
		k.rows.Row(i).Split(k.values)
		start := len(k.keys.Data)
		for c := range columns {
			column := &columns[c]
			value := k.values[column.at]
			if value == nil {
				k.keys.Data = k.keys.Data[:start]
				break
			}
			if column.numeric || column.Kind == schema.Mixed {
				value = column.normalise(value)
			}
			k.keys.Data = row.Append(k.keys.Data, value)
		}
		k.keys.EndRow()
	}
}

func hash(key []byte) uint64 { return xxh3.Hash(key) }
