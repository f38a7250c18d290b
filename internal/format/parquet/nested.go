package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowfold/rowfold/internal/row"
)

// A nested value is put together from its leaves, as in Dremel: a node is present if the next definition
// level of its first leaf reaches the node's own, and it repeats if the next repetition level is its own.

// appendFunc appends one occurrence of a node, which is known to be present.
type appendFunc func(dst []byte, c *parquet.Column) ([]byte, error)

// appendField appends a node as JSON: null if it is absent, and an array if it is repeated.
func (r *reader) appendField(dst []byte, c *parquet.Column, each appendFunc) ([]byte, error) {
	if each == nil {
		each = r.appendValue
	}
	first := c
	for !first.Leaf() {
		first = first.Columns()[0]
	}
	l := &r.leaves[first.Index()]
	if err := l.need(); err != nil {
		return nil, err
	}
	if level(l.definitions, l) < c.MaxDefinitionLevel() {
		if c.Repeated() {
			return append(dst, "[]"...), r.skip(c)
		}
		return append(dst, "null"...), r.skip(c)
	}
	if !c.Repeated() {
		return each(dst, c)
	}
	for separator := byte('['); ; separator = ',' {
		var err error
		if dst, err = each(append(dst, separator), c); err != nil {
			return nil, err
		}
		if more, err := l.more(); !more || level(l.repetitions, l) != c.MaxRepetitionLevel() {
			return append(dst, ']'), err
		}
	}
}

// level returns one of the levels of a leaf's next value.
func level(levels []byte, l *leaf) int {
	if len(levels) == 0 {
		return 0
	}
	return int(levels[len(levels)-len(l.spans)])
}

// skip passes over the one NULL that each leaf of an absent node has.
func (r *reader) skip(c *parquet.Column) error {
	if c.Leaf() {
		_, err := r.leaves[c.Index()].take()
		return err
	}
	for _, child := range c.Columns() {
		if err := r.skip(child); err != nil {
			return err
		}
	}
	return nil
}

func (l *leaf) take() ([]byte, error) {
	if err := l.need(); err != nil {
		return nil, err
	}
	value, _ := row.Row(l.data[l.spans[0].at:]).Cut()
	l.spans = l.spans[1:]
	return value, nil
}

func (r *reader) appendValue(dst []byte, c *parquet.Column) (_ []byte, err error) {
	if c.Leaf() {
		l := &r.leaves[c.Index()]
		value, err := l.take()
		return row.AppendJSON(dst, l.typ.Kind, value), err
	}
	if children := c.Columns(); len(children) == 1 && children[0].Repeated() {
		switch item := children[0]; logicalType(c).(type) {
		case *format.ListType:
			// Older writers repeat the element itself, with no group around it.
			if len(item.Columns()) != 1 || item.Columns()[0].Repeated() || item.Name() == "array" || item.Name() == c.Name()+"_tuple" {
				return r.appendField(dst, item, nil)
			}
			return r.appendField(dst, item, func(dst []byte, c *parquet.Column) ([]byte, error) {
				return r.appendField(dst, c.Columns()[0], nil)
			})
		case *format.MapType:
			if len(item.Columns()) == 2 {
				return r.appendMap(dst, item)
			}
		}
	}
	separator := byte('{')
	for _, child := range c.Columns() {
		dst = append(row.AppendJSONString(append(dst, separator), []byte(child.Name())), ':')
		if dst, err = r.appendField(dst, child, nil); err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(dst, '}'), nil
}

// appendMap appends pairs as an object. A key that is not a string becomes one.
func (r *reader) appendMap(dst []byte, pairs *parquet.Column) ([]byte, error) {
	start := len(dst)
	dst, err := r.appendField(dst, pairs, func(dst []byte, pair *parquet.Column) ([]byte, error) {
		key := len(dst)
		dst, err := r.appendField(dst, pair.Columns()[0], nil)
		if err != nil {
			return nil, err
		}
		if dst[key] != '"' {
			dst = row.AppendJSONString(dst[:key], slices.Clone(dst[key:]))
		}
		return r.appendField(append(dst, ':'), pair.Columns()[1], nil)
	})
	if err != nil {
		return nil, err
	}
	dst[start], dst[len(dst)-1] = '{', '}'
	return dst, nil
}
