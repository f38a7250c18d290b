package store

import (
	"encoding/json"
	"time"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// Manifest lists all that a store holds. It has no secret in it.
type Manifest struct {
	Created time.Time       `json:"created"`
	Schema  *schema.Schema  `json:"schema"`
	Plan    json.RawMessage `json:"plan"` // as JSON, which is several times quicker to read than YAML
	// Codec is the compression of the files: none, snappy or gzip.
	Codec  string  `json:"codec"`
	Tables []Table `json:"tables"`
	// Rows holds the digest of each source table, taken before folding.
	Rows map[string]row.Digest `json:"rows"`
	// Unsettled lists what a sync is changing in place. Cells there may be old or new.
	Unsettled []Stretch `json:"unsettled,omitempty"`
	// Correlation is that of the target tables. It is nil unless a query log was given.
	Correlation []workload.Pair `json:"correlation,omitzero"`
	Placement   *Placement      `json:"placement,omitempty"`
}

// Table is a target table. Its name and those of its families are legal in HBase and as file names.
type Table struct {
	Name     string   `json:"name"`
	Families []Family `json:"families"`
	// Ranges are in key order. There is at least one, and the first starts at the empty key.
	Ranges []Range `json:"ranges"`
}

// Family is a column family.
type Family struct {
	Name string `json:"name"`
	// Versioned marks a family that keeps children as cell versions, none of which may be dropped.
	Versioned bool `json:"versioned,omitempty"`
}

// Range is the rows from Start up to the next range's Start: one task, one region, and one file for
// each family that has cells in it.
type Range struct {
	Start []byte `json:"start,omitempty"`
	Files []File `json:"files,omitempty"`
}

// File is the cells of one family in one range.
type File struct {
	Family string `json:"family"`
	Name   string `json:"name"`
	Bytes  int64  `json:"bytes"`
	Cells  int64  `json:"cells"`
	// Digest covers the rows that were folded into the file, and where each was put.
	Digest row.Digest `json:"digest"`
}

// Table returns the target table with this name, or nil.
func (m *Manifest) Table(name string) *Table {
	for i := range m.Tables {
		if m.Tables[i].Name == name {
			return &m.Tables[i]
		}
	}
	return nil
}

// Keys returns the row keys of range number n.
func (t *Table) Keys(n int) KeyRange {
	keys := KeyRange{Start: t.Ranges[n].Start}
	if n+1 < len(t.Ranges) {
		keys.Stop = t.Ranges[n+1].Start
	}
	return keys
}

// Entries returns the number of source rows, and of lines about them, that the store holds.
func (m *Manifest) Entries() (n int64) {
	for _, digest := range m.Rows {
		n += digest.Count
	}
	return n
}
