package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowfold/rowfold/schema"
)

// Dialect is what differs between the engines' SQL.
type Dialect interface {
	// Quote makes an identifier of a name.
	Quote(name string) string
	// From names a table in a FROM clause. Its rows are wanted in the order of some columns, or of none.
	From(t *schema.Table, order []string) string
	// Select returns the expression by which a column is read.
	Select(c Ref) string
	// Length returns an expression for the bytes in a value of a Text or Binary column.
	Length(c Ref) string
	// Literal writes a canonical Text, Binary, date or time value of a column.
	Literal(c *schema.Column, value []byte) string
	// Refers returns the condition under which a foreign key's column matches the referenced column.
	Refers(child, parent Ref) string
	// ComparesTuples reports whether the engine serves (a, b) > (1, 2) from an index.
	ComparesTuples() bool
}

// Ref is a column in a statement.
type Ref struct {
	*schema.Column
	Table *schema.Table
	SQL   string // the column's name, quoted and qualified
}

// Quote puts text between two marks, and doubles each such mark within it.
func Quote(mark, text string) string {
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

// Refs refers to the named columns of a table, each behind a prefix such as "t.".
func Refs(d Dialect, t *schema.Table, prefix string, names []string) []Ref {
	refs := make([]Ref, len(names))
	for i, name := range names {
		refs[i] = Ref{Column: t.Column(name), Table: t, SQL: prefix + d.Quote(name)}
	}
	return refs
}

// List joins with commas what write makes of each item.
func List[T any](items []T, write func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = write(item)
	}
	return strings.Join(parts, ", ")
}

// SelectSQL returns the statement for a query, and the columns of its result.
func SelectSQL(d Dialect, q Query) (string, []Ref) {
	own := q.Columns
	if own == nil {
		own = q.Table.ColumnNames()
	}
	from, prefix := filtered(d, q, q.Order), d.Quote(q.Table.Relation)+"."
	if len(q.Joins) > 0 {
		// The filter goes inside, where a user's column names cannot be taken for a joined table's.
		needed := slices.Concat(own, q.Order)
		for _, join := range q.Joins {
			needed = append(needed, join.Key.Columns...)
		}
		slices.Sort(needed)
		from, prefix = "(SELECT "+List(slices.Compact(needed), d.Quote)+" FROM "+from+") t", "t."
	}
	columns := Refs(d, q.Table, prefix, own)
	for i, join := range q.Joins {
		alias := "j" + strconv.Itoa(i)
		children, parents := Refs(d, q.Table, prefix, join.Key.Columns), Refs(d, join.Table, alias+".", join.Key.Referenced)
		matches := make([]string, len(children))
		for k := range matches {
			matches[k] = d.Refers(children[k], parents[k])
		}
		from += " LEFT JOIN " + d.From(join.Table, nil) + " " + alias + " ON " + strings.Join(matches, " AND ")
		columns = append(columns, Refs(d, join.Table, alias+".", join.Columns)...)
	}
	sql := "SELECT " + List(columns, d.Select) + " FROM " + from
	if len(q.Order) > 0 {
		sql += " ORDER BY " + List(Refs(d, q.Table, prefix, q.Order), func(c Ref) string { return c.SQL })
	}
	return sql + limit(q), columns
}

// countSQL leaves out a query's joins and order, as neither changes the number of rows.
func countSQL(d Dialect, q Query) string {
	if q.Limit > 0 {
		return "SELECT count(*) FROM (SELECT 1 FROM " + filtered(d, q, nil) + limit(q) + ") t"
	}
	return "SELECT count(*) FROM " + filtered(d, q, nil)
}

// filtered returns a query's table and its WHERE clause.
func filtered(d Dialect, q Query, order []string) string {
	conditions := bounds(d, Refs(d, q.Table, "", q.Order), q.From, q.To)
	if q.Part != "" {
		conditions = append(conditions, "("+string(q.Part)+")")
	}
	if q.Where != "" {
		conditions = append(conditions, "("+q.Where+"\n)") // it may end in a comment
		order = nil                                        // and another index may suit it better
	}
	if len(conditions) == 0 {
		return d.From(q.Table, order)
	}
	return d.From(q.Table, order) + " WHERE " + strings.Join(conditions, " AND ")
}

func limit(q Query) string {
	if q.Limit <= 0 {
		return ""
	}
	return " LIMIT " + strconv.Itoa(q.Limit)
}
