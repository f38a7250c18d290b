package source

import (
	"bytes"
	"math/big"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// Cut returns the parts into which rising cuts divide a table. The columns hold no NULL.
func Cut(d Dialect, t *schema.Table, columns []string, cuts []row.Row) []Part {
	refs, parts := Refs(d, t, "", columns), make([]Part, len(cuts)+1)
	for i := range parts {
		var from, to *Bound
		if i > 0 {
			from = &Bound{Values: cuts[i-1], Inclusive: true}
		}
		if i < len(cuts) {
			to = &Bound{Values: cuts[i]}
		}
		parts[i] = Part(strings.Join(bounds(d, refs, from, to), " AND "))
	}
	return parts
}

// edge is a Bound on its way into SQL.
type edge struct {
	values    [][]byte
	operator  string // > for a lower bound, < for an upper
	inclusive bool
}

// bounds returns the conditions that keep the leading columns between two bounds, in a form that
// the engine serves from an index.
func bounds(d Dialect, columns []Ref, from, to *Bound) (conditions []string) {
	low, high := clamp(columns, from, ">"), clamp(columns, to, "<")
	for _, c := range columns[:max(len(low.values), len(high.values))] {
		if c.Nullable {
			conditions = append(conditions, c.SQL+" IS NOT NULL")
		}
	}
	// Values that both bounds share become equalities: PostgreSQL ends an index scan only on the
	// first column of a tuple.
	for len(low.values) > 1 && len(high.values) > 1 && bytes.Equal(low.values[0], high.values[0]) {
		conditions = append(conditions, columns[0].SQL+" = "+literal(d, columns[0].Column, low.values[0]))
		columns, low.values, high.values = columns[1:], low.values[1:], high.values[1:]
	}
	for _, e := range []edge{low, high} {
		if len(e.values) > 0 {
			conditions = append(conditions, e.sql(d, columns))
		}
	}
	return conditions
}

// clamp replaces an integer that its column cannot hold, which would keep the engine from the index,
// by the nearest that it can.
func clamp(columns []Ref, b *Bound, operator string) edge {
	if b == nil {
		return edge{}
	}
	e := edge{values: b.Values.Values(), operator: operator, inclusive: b.Inclusive}
	for i, value := range e.values {
		c := columns[i]
		n, ok := new(big.Int).SetString(string(value), 10)
		if !ok || c.Kind != schema.Int || c.Bits == 0 {
			continue
		}
		switch least, most := intRange(c.Type, n); {
		case n.Cmp(least) < 0:
			return edge{append(e.values[:i], least.Append(nil, 10)), operator, operator == ">"}
		case n.Cmp(most) > 0:
			return edge{append(e.values[:i], most.Append(nil, 10)), operator, operator == "<"}
		}
	}
	return e
}

// intRange returns the run of a type's values that n is in or next to.
func intRange(t schema.Type, n *big.Int) (least, most *big.Int) {
	// MySQL's YEAR has two runs, and compares wrongly with any other number.
	if t.Declared == "year" || t.Declared == "year(4)" {
		if least = big.NewInt(1901); n.Cmp(least) < 0 {
			return new(big.Int), new(big.Int)
		}
		return least, big.NewInt(2155)
	}
	one := big.NewInt(1)
	least, most = new(big.Int), new(big.Int).Lsh(one, uint(t.Bits))
	if !t.Unsigned {
		least.Neg(most.Rsh(most, 1))
	}
	return least, most.Sub(most, one)
}

func (e edge) sql(d Dialect, columns []Ref) string {
	names, values := make([]string, len(e.values)), make([]string, len(e.values))
	for i, value := range e.values {
		names[i], values[i] = columns[i].SQL, literal(d, columns[i].Column, value)
	}
	operator, last := e.operator, len(names)-1
	if e.inclusive {
		operator += "="
	}
	if last > 0 && d.ComparesTuples() {
		return "(" + strings.Join(names, ", ") + ") " + operator + " (" + strings.Join(values, ", ") + ")"
	}
	sql := names[last] + " " + operator + " " + values[last]
	for i := range slices.Backward(names[:last]) {
		sql = "(" + names[i] + " " + e.operator + " " + values[i] + " OR " + names[i] + " = " + values[i] + " AND " + sql + ")"
	}
	return sql
}

// literal writes a plain number as it is, and leaves every other value to the dialect.
func literal(d Dialect, c *schema.Column, value []byte) string {
	digits := bytes.Replace(bytes.TrimPrefix(value, []byte("-")), []byte("."), nil, 1)
	if (c.Kind == schema.Int || c.Kind == schema.Decimal) && len(digits) > 0 && len(bytes.Trim(digits, "0123456789")) == 0 {
		return string(value)
	}
	return d.Literal(c, value)
}
