package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// RowsPerPoint is how many sampled rows a Point should rest on. Sixteen such points miss their share
// of a table by about 4%.
const RowsPerPoint = 32

// SampleShare returns the share of a table's rows that gives n points enough to rest on.
func SampleShare(t *schema.Table, n int) float64 {
	return min(1, 2*RowsPerPoint*float64(max(n, 1))/float64(max(t.Rows, 1)))
}

// Sample makes up to n points of equal weight from the rows that a clause after the table's name
// picks. They are a random share of the table.
func Sample(ctx context.Context, c Conn, t *schema.Table, columns []string, n int, clause string, share float64) ([]Point, error) {
	q := Query{Table: t, Columns: columns}
	if err := q.check(); err != nil {
		return nil, err
	}
	n = max(n, 1)
	var (
		sql, refs = SelectSQL(c, q)
		random    = rand.New(rand.NewPCG(1, 1))
		kept      []row.Row // a reservoir
		seen      int
	)
	err := Each(ctx, c, sql+" "+clause, refs, func(r row.Row) {
		if seen++; len(kept) < n*RowsPerPoint {
			kept = append(kept, slices.Clone(r))
		} else if i := random.IntN(seen); i < len(kept) {
			kept[i] = append(kept[i][:0], r...)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("sampling table %s: %w", t.Name, err)
	}
	slices.SortFunc(kept, func(a, b row.Row) int { return compare(refs, a, b) })
	rowsBefore := func(i int) int64 { return int64(math.Round(float64(i) / float64(len(kept)) * float64(seen) / share)) }
	points := make([]Point, min(n, len(kept)))
	for i := range points {
		first, next := i*len(kept)/len(points), (i+1)*len(kept)/len(points)
		points[i] = Point{Values: kept[first], Rows: rowsBefore(next) - rowsBefore(first)}
	}
	return points, nil
}

// Step walks through a table in the order of some columns, and returns rising values that cut it into
// at most n equal parts.
func Step(ctx context.Context, c Conn, t *schema.Table, columns []string, n int) (cuts []row.Row, err error) {
	q := Query{Table: t, Columns: columns, Order: columns, Limit: 1}
	for found := 0; found == len(cuts) && found < n-1; found++ {
		sql, refs := SelectSQL(c, q)
		skipped := max(1, t.Rows/int64(n)) - int64(min(found, 1)) // From leaves out the last cut
		err := Each(ctx, c, fmt.Sprint(sql, " OFFSET ", skipped), refs, func(r row.Row) {
			cuts = append(cuts, slices.Clone(r))
			q.From = &Bound{Values: cuts[found]}
		})
		if err != nil {
			return nil, fmt.Errorf("cutting table %s: %w", t.Name, err)
		}
	}
	return cuts, nil
}

// compare orders two rows: numbers by value, and all else by bytes.
func compare(columns []Ref, a, b row.Row) int {
	for _, c := range columns {
		var x, y []byte
		x, a = a.Cut()
		y, b = b.Cut()
		order := bytes.Compare(x, y)
		if (c.Kind == schema.Int || c.Kind == schema.Decimal) && len(x) > 0 && len(y) > 0 {
			switch size := cmp.Or(cmp.Compare(len(x), len(y)), order); {
			case x[0] == '-' && y[0] == '-':
				order = -size
			case x[0] != '-' && y[0] != '-':
				order = size
			}
		}
		if order != 0 {
			return order
		}
	}
	return 0
}
