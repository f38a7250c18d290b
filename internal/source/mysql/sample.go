package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// scannedRows is the size up to which scanning a table's index is as quick as diving into it.
const scannedRows = 200_000

// Sample dives into an index where it can, and else has the server scan the columns.
func (c *conn) Sample(ctx context.Context, t *schema.Table, columns []string, n int) ([]source.Point, error) {
	if c.canDive(t, columns, n) {
		return c.dive(ctx, t, columns, n)
	}
	share := source.SampleShare(t, n)
	return source.Sample(ctx, c, t, columns, n, fmt.Sprintf("WHERE rand(1) < %g", share), share)
}

// Parts are ranges of the table's key.
func (c *conn) Parts(ctx context.Context, t *schema.Table, n int) ([]source.Part, error) {
	const pointsPerPart = 16
	key := t.Key
	if end := slices.IndexFunc(key, func(name string) bool { return !bounds(t.Column(name)) }); end >= 0 {
		key = key[:end]
	}
	if n <= 1 || c.indexOn(t, key) == nil {
		return []source.Part{""}, nil
	}
	if !c.canDive(t, key, n*pointsPerPart) {
		cuts, err := source.Step(ctx, c, t, key, n)
		return source.Cut(c, t, key, cuts), err
	}
	points, err := c.dive(ctx, t, key, n*pointsPerPart)
	var (
		cuts   []row.Row
		before int64
	)
	for _, p := range points {
		if len(cuts) < n-1 && before > 0 && (before+p.Rows/2)*int64(n) >= t.Rows*int64(len(cuts)+1) {
			cuts = append(cuts, p.Values)
		}
		before += p.Rows
	}
	return source.Cut(c, t, key, cuts), err
}

// bounds reports whether a column's canonical values, put back into SQL, compare as its index orders them.
func bounds(c *schema.Column) bool {
	switch name := typeName(c.Declared); c.Kind {
	case schema.Text:
		set := charset(c.Collation)
		return name == "uuid" || (name == "char" || name == "varchar") && (set == "latin1" || set != "ascii" && isUTF8(set))
	case schema.Binary:
		return name == "binary" || name == "varbinary"
	}
	return c.Kind == schema.Int || c.Kind == schema.Decimal
}
