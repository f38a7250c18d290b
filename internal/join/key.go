package join

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// keyColumn is one column of a key. Two values are equal if their bytes are, once they have been through their spellings.
type keyColumn struct {
	schema.Column
	at        int
	spellings []spelling
	asText    bool // whether it is compared as the text that it is
}

func (c *keyColumn) compareWith(other *keyColumn, numeric bool) {
	c.spellings = spellings(c.Type, other.Type, numeric)
	c.asText = !numeric && !isNumber(c.Type) && (c.Kind == schema.Text || c.Kind == schema.Mixed)
}

// keyed is a batch of rows with the key of each. A key is encoded as a row is, so none is a prefix of
// another. It is empty if it has a NULL, which matches nothing.
type keyed struct {
	rows, keys row.Batch
	values     [][]byte
	room       [maxSpellings][256]byte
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
			for step, spell := range column.spellings {
				value = spell(k.room[step][:0], value)
			}
			k.keys.Data = append(row.AppendLength(k.keys.Data, len(value)), value...)
		}
		k.keys.EndRow()
	}
}

func hash(key []byte) uint64 { return xxh3.Hash(key) }
