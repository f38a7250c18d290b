// Package sqltree parses a fingerprint with the grammar of MySQL or of PostgreSQL, and reduces either
// syntax tree to one small form that keeps only what bears on how tables are reached.
package sqltree

import "github.com/rowfold/rowfold/workload"

// Query is a statement or a subquery.
type Query struct {
	Kind workload.Kind
	With []CTE
	// Arms are the operands of UNION, INTERSECT or EXCEPT, which stand in place of From and Fields.
	Arms []*Query
	// From lists the tables. The one that a write changes is the first, unless Set or Targets say otherwise.
	From     []*From
	Fields   []Field // the select list, or RETURNING
	Where    *Expr
	Rest     []*Expr // expressions that are only read, as in GROUP BY, HAVING and VALUES
	Order    []Sort
	Limit    bool
	Grouped  bool
	Distinct bool

	Columns []string // of an INSERT
	Values  []*Expr  // the row of an INSERT
	Source  *Query   // the SELECT of an INSERT
	Set     []Assignment
	Targets []string // the tables of a DELETE from several
}

// CTE is a common table expression.
type CTE struct {
	Name      string
	Columns   []string
	Query     *Query
	Recursive bool
}

// From is a table (Name), a subquery (Query), a join (Left and Right) or a function (Call).
type From struct {
	Qualifier, Name string
	Query           *Query
	Call            *Expr
	Alias           string
	Columns         []string // new names for the columns

	Left, Right *From
	// KeepLeft and KeepRight mark the sides of an outer join whose unmatched rows stay.
	KeepLeft, KeepRight bool
	On                  *Expr
	Using               []string
	Natural             bool
}

// Field is an item of a select list.
type Field struct {
	Expr  *Expr
	Alias string
}

// Sort is an item of ORDER BY.
type Sort struct {
	Expr       *Expr
	Descending bool
}

// Assignment is an item of SET.
type Assignment struct {
	Column, Value *Expr
}

// Expr is an expression.
type Expr struct {
	Op          Op
	Table, Name string
	Param       int
	Args        []*Expr
	Query       *Query
}

// Op is the kind of an expression.
type Op uint8

// The kinds of expression, with the fields that each uses.
const (
	Other     Op = iota // anything else that depends on Args
	Column              // Table, if given, and Name
	Star                // Table, if given
	Param               // Param numbers a ? of the fingerprint, from 1
	More                // Param numbers a list of the fingerprint, from 1; it is the last of In's Args
	Default             // the keyword
	Row                 // Args
	And                 // Args
	Equal               // two Args
	Compare             // two Args under <, <=, > or >=
	In                  // Args[0] is among the other Args, or among the rows of Query
	Exists              // Query
	Subquery            // Query
	Aggregate           // Args
)

func node(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

func between(value, low, high *Expr) *Expr {
	return node(And, node(Compare, value, low), node(Compare, value, high))
}

func negated(e *Expr, not bool) *Expr {
	if not {
		return node(Other, e)
	}
	return e
}

// cast leaves a constant as it is. A column is no longer itself once it is cast.
func cast(e *Expr) *Expr {
	if e.Op == Param {
		return e
	}
	return node(Other, e)
}

// each converts a list.
func each[S, T any](items []S, convert func(S) T) []T {
	if len(items) == 0 {
		return nil
	}
	out := make([]T, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
