package task

import (
	"bytes"
	"slices"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/store"
)

// rangeCount says into how many ranges of equal bytes to cut some rows: enough to keep the workers
// busy to the end, none of them tiny and none larger than a region should be.
func (r *run) rangeCount(rows, bytes int64) int {
	const (
		perWorker            = 4
		fewRows, fewBytes    = 32 << 10, 8 << 20
		manyBytes, mostCount = 1 << 30, 100_000
	)
	if r.RangeBytes > 0 {
		return int(max(1, min(bytes/r.RangeBytes+1, rows, mostCount)))
	}
	workers := int64(r.Workers)
	busy := min(perWorker*workers, max(rows/fewRows, bytes/fewBytes))
	bounded := bytes / (manyBytes * workers) * workers
	if bounded > 0 {
		bounded += workers
	}
	return int(max(1, busy, bounded))
}

func (r *run) fixed(t *fold.Table) []store.KeyRange {
	if ranges := r.alike[t]; ranges != nil || r.Fixed == nil {
		return ranges
	}
	return r.Fixed(t)
}

// ranges cuts a table into its fixed ranges, and what they leave at the keys that cut returns.
func (r *run) ranges(t *fold.Table, cut func() ([][]byte, error)) (all []Range, err error) {
	var starts [][]byte
	fixed := r.fixed(t)
	if bounds := keepFixed(nil, fixed); len(fixed) <= len(bounds) {
		if starts, err = cut(); err != nil {
			return nil, err
		}
	}
	starts = keepFixed(starts, fixed)
	all = make([]Range, len(starts)+1)
	for n := range all {
		all[n] = Range{Table: t, Number: n, Of: len(all)}
		if n > 0 {
			all[n-1].Keys.Stop, all[n].Keys.Start = starts[n-1], starts[n-1]
		}
	}
	return all, nil
}

// keepFixed drops the cuts within fixed ranges, and adds those at their ends. The result is ascending.
func keepFixed(cuts [][]byte, fixed []store.KeyRange) [][]byte {
	cuts = slices.DeleteFunc(cuts, func(cut []byte) bool {
		return slices.ContainsFunc(fixed, func(r store.KeyRange) bool { return bytes.Compare(r.Start, cut) <= 0 && r.After(cut) })
	})
	for _, r := range fixed {
		cuts = append(cuts, r.Start, r.Stop)
	}
	cuts = slices.DeleteFunc(cuts, func(cut []byte) bool { return len(cut) == 0 })
	slices.SortFunc(cuts, bytes.Compare)
	return slices.CompactFunc(cuts, bytes.Equal)
}
