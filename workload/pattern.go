package workload

import "slices"

// Kind is what a statement does.
type Kind string

// The kinds of statement. REPLACE and upserts are Insert; MERGE is Update.
const (
	Select Kind = "select"
	Insert Kind = "insert"
	Update Kind = "update"
	Delete Kind = "delete"
)

// Pattern stands for all the statements that differ only in literals, list lengths, comments, spacing
// and letter case.
type Pattern struct {
	// Text is the statement with ? for each literal or parameter, and "?, ..." for a list of them.
	Text  string `json:"text"`
	Count int64  `json:"count"`
	Kind  Kind   `json:"kind"`
	// Uses has an entry each time a table is named, with views and common table expressions expanded.
	Uses  []Use  `json:"uses"`
	Joins []Join `json:"joins,omitempty"`

	// Placeholders gives the spelling, such as $2, of each ? of Text that was a numbered parameter. Like
	// Unknown, it is set for a single statement and not for a log.
	Placeholders map[int]string `json:"placeholders,omitempty"`
	// Unknown lists the names that stand as columns, and that none of the statement's tables has.
	Unknown []string `json:"unknown,omitempty"`
}

// Use is one appearance of a table in a statement.
//
// With a schema, tables and columns have the schema's names, * is expanded, and what the schema lacks is
// left out. Without one, names are as in the pattern's Text, * stays, and an unqualified column is left
// out if several tables could own it.
type Use struct {
	Table string `json:"table"`
	Alias string `json:"alias,omitempty"`
	// Read lists the columns whose values are needed anywhere, conditions and joins included.
	Read []string `json:"read,omitempty"`

	// Write is Insert, Update or Delete if the statement changes this use's rows, and else empty.
	Write Kind `json:"write,omitempty"`
	// Written lists the columns that are set. A Delete lists none.
	Written []string `json:"written,omitempty"`
	// Upsert is set for an Insert that may meet an old row.
	Upsert *Upsert `json:"upsert,omitempty"`

	// Equal lists the columns that a top-level AND term fixes with = or IN, and those that an INSERT gives
	// a constant. A binding is not repeated on the other side of a Join.
	Equal []Binding `json:"equal,omitempty"`
	// Range lists the columns that a top-level AND term compares with a constant by <, <=, >, >= or BETWEEN.
	Range []string `json:"range,omitempty"`
	// Order is the leading part of ORDER BY that consists of plain columns of this use.
	Order []Order `json:"order,omitempty"`
	// Limit reports that a LIMIT cuts these rows short: its query does not group, aggregate, count
	// all rows or have a window. Offset reports that some rows are read and skipped first.
	Limit  bool `json:"limit,omitempty"`
	Offset bool `json:"offset,omitempty"`
}

// Upsert is what an INSERT does if a row with the same unique key is there.
type Upsert struct {
	// Conflict is the key that the statement names. If it is empty, any unique key counts.
	Conflict []string `json:"conflict,omitempty"`
	// Updated lists the old row's columns that are set: all under Replace, and none if the row is left alone.
	Updated []string `json:"updated,omitempty"`
	Replace bool     `json:"replace,omitempty"`
}

// Binding ties a column to values that are known before the statement runs.
type Binding struct {
	Column string `json:"column"`
	// Param numbers, from 1, the ? of the pattern's Text that holds the value. It is 0 for a computed
	// value, such as now() or ? + 1, and for a constant inside a view.
	Param int `json:"param,omitempty"`
	// Values is 1 for =, and else the mean length of the list, rounded up. The columns of
	// (a, b) IN ((?, ?), ...) each have the list's length, and share one List.
	Values int `json:"values"`
	// List is 0 for =, and else tells the statement's lists apart.
	List int `json:"list,omitempty"`
}

// Order is a sort column.
type Order struct {
	Column     string `json:"column"`
	Descending bool   `json:"descending,omitempty"`
}

// Join says that LeftColumns equal RightColumns, pair by pair. It comes from ON, USING, NATURAL, WHERE,
// a correlated subquery or IN (SELECT ...). Two uses have at most one Join.
type Join struct {
	// Left and Right are positions in Uses.
	Left         int      `json:"left"`
	Right        int      `json:"right"`
	LeftColumns  []string `json:"left_columns"`
	RightColumns []string `json:"right_columns"`
	// Outer reports that Left's rows are wanted even if Right has no match, as in LEFT JOIN, NOT EXISTS
	// and a scalar subquery. Right's bindings then do not narrow Left.
	Outer bool `json:"outer,omitempty"`
}

// Tables returns the distinct tables of p, sorted.
func (p *Pattern) Tables() []string {
	tables := make([]string, len(p.Uses))
	for i := range p.Uses {
		tables[i] = p.Uses[i].Table
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}
