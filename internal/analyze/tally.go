package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rowfold/rowfold/workload"
)

const (
	maxPairs      = 100_000 // of rare statements; only a log that makes up table names has so many
	maxFailures   = 10_000
	shownFailures = 20
)

// tally is the part of a workload that ran in one place.
type tally struct {
	listed, unparsed, other, rare, batched int64

	patterns   map[string]workload.Pattern
	failures   map[string]int64
	matrix     workload.Matrix
	overflowed bool
}

func newTally() tally {
	return tally{patterns: map[string]workload.Pattern{}, failures: map[string]int64{}, matrix: workload.Matrix{}}
}

func (t *tally) statements() int64 { return max(0, t.listed+t.unparsed+t.other+t.rare-t.batched) }

func (t *tally) add(p workload.Pattern, count int64, keep bool) {
	p.Count = count
	switch {
	case len(p.Uses) == 0:
		t.other += count
	case keep:
		t.matrix.Add(&p)
		t.listed, t.patterns[p.Text] = t.listed+count, p
	case len(t.matrix) < maxPairs:
		t.matrix.Add(&p)
		t.rare += count
	default:
		t.rare, t.overflowed = t.rare+count, true
	}
}

func (t *tally) addFailure(text string, count int64) {
	if t.unparsed += count; len(t.failures) < maxFailures || t.failures[text] > 0 {
		t.failures[text] += count
	}
}

func (t *tally) merge(u *tally) {
	t.listed, t.unparsed, t.other = t.listed+u.listed, t.unparsed+u.unparsed, t.other+u.other
	t.rare, t.batched, t.overflowed = t.rare+u.rare, t.batched+u.batched, t.overflowed || u.overflowed
	for text, p := range u.patterns {
		p.Count += t.patterns[text].Count
		t.patterns[text] = p
	}
	for text, count := range u.failures {
		t.failures[text] += count
	}
	for pair, count := range u.matrix {
		t.matrix[pair] += count
	}
}

func (t *tally) workload() *workload.Workload {
	w := &workload.Workload{
		Statements: t.statements(), Batched: t.batched, Unparsed: t.unparsed, Other: t.other, Rare: t.rare,
		Patterns:    slices.AppendSeq(make([]workload.Pattern, 0, len(t.patterns)), maps.Values(t.patterns)),
		Correlation: t.matrix.Pairs(),
	}
	slices.SortFunc(w.Patterns, func(a, b workload.Pattern) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Text, b.Text))
	})
	for text, count := range t.failures {
		w.Failures = append(w.Failures, workload.Failure{Text: text, Count: count})
	}
	slices.SortFunc(w.Failures, func(a, b workload.Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Text, b.Text))
	})
	w.Failures = w.Failures[:min(len(w.Failures), shownFailures)]
	if t.overflowed {
		w.Notes = []string{fmt.Sprintf("the correlation has over %d pairs, and leaves out some rare statements; give a source to count its tables only", maxPairs)}
	}
	return w
}
