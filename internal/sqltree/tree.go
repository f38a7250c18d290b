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
	From   []*From
	Fields []Field // the select list, or RETURNING
	Where  *Expr
	Rest   []*Expr // expressions that are only read, as in GROUP BY, HAVING and VALUES
	Order  []Sort
	Limit  bool
	Offset bool
	// CountsAll is SQL_CALC_FOUND_ROWS, which reads the rows past the limit too.
	CountsAll bool
	Grouped   bool
	Distinct  bool

	Columns []string // of an INSERT
	Values  []*Expr  // the row of an INSERT
	Source  *Query   // the SELECT of an INSERT
	Set     []Assignment
	// Upsert says that an INSERT looks for an old row, by the columns of Conflict or else by any unique key.
	// It applies Set to that row, or with Replace removes it.
	Upsert, Replace bool
	Conflict        []string
	Targets         []string // the tables of a DELETE from several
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
	Window              // Args
)

func node(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

func between(value, low, high *Expr) *Expr {
	return node(And, node(Compare, value, low), node(Compare, value, high))
}

// either joins terms by OR. Those that all give values to one column make a list.
func either(terms ...*Expr) *Expr {
	list := node(In, nil)
	for _, term := range terms {
		if term.Op != Equal && term.Op != In || term.Query != nil {
			return node(Other, terms...)
		}
		column, values := term.Args[0], term.Args[1:]
		if term.Op == Equal && column.Op == Param {
			column, values = values[0], term.Args[:1]
		}
		if first := list.Args[0]; column.Op != Column || first != nil && (first.Table != column.Table || first.Name != column.Name) {
			return node(Other, terms...)
		}
		list.Args[0] = column
		for _, value := range values {
			if value.Op != More {
				list.Args = append(list.Args, value)
			}
		}
	}
	return list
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
