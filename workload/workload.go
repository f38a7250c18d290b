// Package workload describes what applications ask of a database: the patterns of their statements, how
// each one reaches each table, and which tables are used together. It holds no literal and does no I/O.
package workload

import (
	"cmp"
	"slices"
)

// Workload summarises query logs.
type Workload struct {
	// Statements counts executions as the server logs them: several statements sent as one text count once.
	Statements int64 `json:"statements"`
	// Batched counts the statements that follow the first in such a text. Statements and Batched add up
	// to the counts of Patterns, Unparsed, Other and Rare.
	Batched int64 `json:"batched"`
	// Unparsed counts the statements that no grammar accepts.
	Unparsed int64 `json:"unparsed"`
	// Other counts statements that use no table's rows, such as SET, COMMIT, DDL and SELECT 1. With a
	// schema, so do those that name none of its tables.
	Other int64 `json:"other"`
	// Rare counts statements whose patterns were dropped to bound memory. Correlation includes them.
	Rare int64 `json:"rare"`
	// Elsewhere counts statements that ran in another database than the schema's. They are no part of Statements.
	Elsewhere int64 `json:"elsewhere"`
	// SkippedLines counts lines that belong to no entry, such as those before a rotated log's first.
	SkippedLines int64 `json:"skipped_lines"`

	Patterns    []Pattern `json:"patterns"`    // the most frequent first
	Correlation []Pair    `json:"correlation"` // sorted by A, then B
	// Failures shows the most frequent of the unparsed statements.
	Failures []Failure `json:"failures,omitempty"`
	// Notes tells the user what is unusual, such as a log that has no statement.
	Notes []string `json:"notes,omitempty"`
}

// Failure is a pattern that could not be parsed. Since its quotes may be unbalanced, Text keeps only
// punctuation, keywords and the schema's names.
type Failure struct {
	Text  string `json:"text"`
	Count int64  `json:"count"`
}

// Pair is an entry of the correlation matrix: Count statements touch both tables. A sorts before B.
type Pair struct {
	A     string `json:"a"`
	B     string `json:"b"`
	Count int64  `json:"count"`
}

// Matrix accumulates correlation. The first table of a key sorts before the second.
type Matrix map[[2]string]int64

// Add counts the executions of p for each pair of its tables.
func (m Matrix) Add(p *Pattern) {
	tables := p.Tables()
	for i, a := range tables {
		for _, b := range tables[i+1:] {
			m[[2]string{a, b}] += p.Count
		}
	}
}

// Pairs lists the matrix in the order of Workload.Correlation.
func (m Matrix) Pairs() []Pair {
	pairs := make([]Pair, 0, len(m))
	for tables, count := range m {
		pairs = append(pairs, Pair{tables[0], tables[1], count})
	}
	slices.SortFunc(pairs, func(p, q Pair) int { return cmp.Or(cmp.Compare(p.A, q.A), cmp.Compare(p.B, q.B)) })
	return pairs
}
