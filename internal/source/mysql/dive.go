package mysql

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// A dive asks the optimiser how many rows a range of an index holds, which it estimates from the
// two paths down the B-tree. Ranges that hold too many are divided, between the least and the
// greatest value that they really hold, so gaps between keys cost nothing.

// span is a range of an index.
type span struct {
	source.Query
	first, last [][]byte // the values at its ends; nil if it is empty
	rows        float64
	settled     bool
}

func (c *conn) canDive(t *schema.Table, columns []string, n int) bool {
	return t.Rows > max(scannedRows, 4*source.RowsPerPoint*int64(n)) && c.indexOn(t, columns) != nil &&
		c.relations[t.Name].transactional && divisible(t.Column(columns[0]))
}

func divisible(c *schema.Column) bool {
	return (c.Kind == schema.Int || c.Kind == schema.Binary) && bounds(c)
}

// dive returns about n points, in the order of the index.
func (c *conn) dive(ctx context.Context, t *schema.Table, columns []string, n int) ([]source.Point, error) {
	const mostRounds, mostPieces = 40, 1024
	q := source.Query{Table: t, Columns: columns, Order: columns}
	spans := []*span{{Query: q}}
	if first := source.Part(c.Quote(columns[0])); t.Column(columns[0]).Nullable {
		// The NULLs are asked for in no order, as the server would sort them.
		spans[0].Part = first + " IS NOT NULL"
		spans = slices.Insert(spans, 0, &span{Query: source.Query{Table: t, Columns: columns, Part: first + " IS NULL"}})
	}
	for round := 0; ; round++ {
		fresh := slices.DeleteFunc(slices.Clone(spans), func(s *span) bool { return s.settled })
		if len(fresh) == 0 {
			break
		}
		for group := range slices.Chunk(fresh, 32) {
			if err := c.probe(ctx, group); err != nil {
				return nil, fmt.Errorf("sampling table %s: %w", t.Name, err)
			}
		}
		spans = slices.DeleteFunc(spans, func(s *span) bool { return s.first == nil || s.last == nil })
		share := total(spans) / float64(max(n, 1))
		var next []*span
		for _, s := range spans {
			s.settled = true
			if s.rows > 1.5*share && round < mostRounds {
				next = append(next, s.divide(min(mostPieces, int(math.Round(s.rows/share))))...)
			} else {
				next = append(next, s)
			}
		}
		spans = next
	}
	points, scale := make([]source.Point, len(spans)), float64(t.Rows)/total(spans)
	for i, s := range spans {
		points[i] = source.Point{Values: row.Of(s.first...), Rows: max(1, int64(s.rows*scale))}
	}
	return points, nil
}

func total(spans []*span) (rows float64) {
	for _, s := range spans {
		rows += s.rows
	}
	return rows
}

// probe finds the ends of each span, and the estimate of its rows.
func (c *conn) probe(ctx context.Context, spans []*span) error {
	var (
		ends, ranges []string
		refs         = []source.Ref{{Column: new(schema.Column)}}
	)
	for i, s := range spans {
		sql, columns := source.SelectSQL(c, s.Query)
		forward := strings.TrimPrefix(sql, "SELECT ")
		backward := forward
		if s.Order != nil {
			backward = forward[:strings.LastIndex(forward, " ORDER BY ")] + " ORDER BY " +
				source.List(columns, func(c source.Ref) string { return c.SQL + " DESC" })
		}
		ends = append(ends, fmt.Sprintf("(SELECT %d, %s LIMIT 1) UNION ALL (SELECT %d, %s LIMIT 1)", 2*i, forward, 2*i+1, backward))
		ranges, refs = append(ranges, "("+sql+")"), append(refs[:1], columns...)
	}
	err := source.Each(ctx, c, strings.Join(ends, " UNION ALL "), refs, func(r row.Row) {
		values := slices.Clone(r).Values()
		if i := source.Number(string(values[0])); i%2 == 0 {
			spans[i/2].first = values[1:]
		} else {
			spans[i/2].last = values[1:]
		}
	})
	if err != nil {
		return err
	}
	plans, err := source.Fetch(ctx, c, "EXPLAIN /*!80000 FORMAT=TRADITIONAL */ "+strings.Join(ranges, " UNION ALL "))
	for _, plan := range plans {
		// MySQL has the columns partitions and filtered, which MariaDB lacks.
		if id := int(source.Number(plan[0])); id >= 1 && id <= len(spans) && len(plan) >= 10 {
			spans[id-1].rows = max(1, float64(source.Number(plan[min(9, len(plan)-2)])))
		}
	}
	return err
}

// divide cuts a span into about n, at the first column in which its ends differ.
func (s *span) divide(n int) []*span {
	at, column := 0, s.Table.Column(s.Columns[0])
	for at+1 < len(s.Columns) && s.first[at] != nil && bytes.Equal(s.first[at], s.last[at]) && divisible(column) {
		at++
		column = s.Table.Column(s.Columns[at])
	}
	if bytes.Equal(s.first[at], s.last[at]) || s.first[at] == nil || !divisible(column) {
		return []*span{s}
	}
	var pieces []*span
	q := s.Query
	for _, value := range between(column.Kind, s.first[at], s.last[at], max(n, 2)) {
		q.To = &source.Bound{Values: row.Append(row.Of(s.first[:at]...), value)}
		pieces = append(pieces, &span{Query: q})
		q.From = &source.Bound{Values: q.To.Values, Inclusive: true}
	}
	q.To = s.To
	return append(pieces, &span{Query: q})
}

// between returns up to n-1 evenly spaced values above low and up to high, and at least one. Bytes
// count as the digits of a fraction.
func between(kind schema.Kind, low, high []byte, n int) (values [][]byte) {
	width := max(len(low), len(high))
	number := func(value []byte) *big.Int {
		if kind == schema.Binary {
			return new(big.Int).SetBytes(append(slices.Clone(value), make([]byte, width-len(value))...))
		}
		x, _ := new(big.Int).SetString(string(value), 10)
		return x
	}
	start, last := number(low), number(low)
	extent := new(big.Int).Sub(number(high), start)
	for i := 1; i < n; i++ {
		x := new(big.Int).Mul(extent, big.NewInt(int64(i)))
		if x.Add(x.Quo(x, big.NewInt(int64(n))), start); x.Cmp(last) <= 0 {
			continue
		}
		if last = x; kind == schema.Binary {
			values = append(values, x.FillBytes(make([]byte, width)))
		} else {
			values = append(values, x.Append(nil, 10))
		}
	}
	if len(values) == 0 {
		return [][]byte{high}
	}
	return values
}
