package store

import (
	"bytes"
	"context"
	"iter"

	"github.com/rowfold/rowfold/cell"
)

// Edit changes some cells of a store. No other run can write to the store until it ends.
type Edit interface {
	// Reader serves the state that is being changed.
	Reader() Reader
	// InPlace reports whether applications write to the store too, and see changes before they are committed.
	InPlace() bool
	// Apply makes the changes, which all lie in next.Unsettled, and serves the result. next may have
	// tables and files that are new, and Apply brings the names and sizes of its files up to date.
	Apply(ctx context.Context, next *Manifest, changes Changes) (Reader, error)
	// Commit makes next the store's manifest, with nothing unsettled.
	Commit(ctx context.Context) error
	// Abort ends the edit. In place, what was applied stays, and so does its mark as unsettled.
	// After Commit it does nothing.
	Abort() error
}

// Change puts or deletes one cell.
type Change struct {
	cell.Cell
	Delete bool
	// Version says that the timestamp names one of the column's versions. Otherwise the change stands for all.
	Version bool
}

// Changes yields the changes to a family in a range of keys, in the order of cell.Compare. A change is
// valid until the next.
type Changes func(table, family string, keys KeyRange) iter.Seq2[Change, error]

// Stretch is a range of keys in one family.
type Stretch struct {
	Table  string   `json:"table"`
	Family string   `json:"family"`
	Keys   KeyRange `json:"keys"`
}

// Overlaps reports whether two ranges have a key in common.
func (r KeyRange) Overlaps(other KeyRange) bool { return r.After(other.Start) && other.After(r.Start) }

// After reports whether the range ends after a key.
func (r KeyRange) After(key []byte) bool { return len(r.Stop) == 0 || bytes.Compare(key, r.Stop) < 0 }

// Equal reports whether two ranges are the same.
func (r KeyRange) Equal(other KeyRange) bool {
	return bytes.Equal(r.Start, other.Start) && bytes.Equal(r.Stop, other.Stop)
}

// Clone returns a range that shares no memory with r.
func (r KeyRange) Clone() KeyRange { return KeyRange{bytes.Clone(r.Start), bytes.Clone(r.Stop)} }
