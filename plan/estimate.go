package plan

import (
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// doublingPrice is what a plan pays on every statement for storing the data twice over.
const doublingPrice = requestPrice / 4

// Estimate is what a plan stores, and how it serves a log.
type Estimate struct {
	// Growth is the size of the copies and indexes, as a share of the size of the data itself.
	Growth float64 `json:"growth"`
	// Statements counts those that use the plan's tables. The rest are shares of them, and means over them.
	Statements int64   `json:"statements"`
	OneRequest float64 `json:"one_request"`
	NoScan     float64 `json:"no_scan"`
	Requests   float64 `json:"requests"`
	// Cost is what the planner minimises, in requests: bytes and growth are converted at fixed prices.
	Cost float64 `json:"cost"`
}

// Estimate prices the plan for a workload, which may be nil.
func (m *Model) Estimate(w *workload.Workload) Estimate {
	var e Estimate
	var extra float64
	for _, t := range m.all {
		extra += t.storedBytes() - t.rows*t.ownBytes
	}
	e.Growth = extra / m.dataBytes()
	var r router
	for _, q := range m.queries(w) {
		p, scans := r.priceOf(q)
		n := float64(q.Count)
		e.Statements, e.Requests, e.Cost = e.Statements+q.Count, e.Requests+n*p.requests, e.Cost+n*p.total()
		if !scans {
			if e.NoScan += n; p.requests == 1 {
				e.OneRequest += n
			}
		}
	}
	n := float64(max(e.Statements, 1))
	e.OneRequest, e.NoScan, e.Requests = e.OneRequest/n, e.NoScan/n, e.Requests/n
	e.Cost = (e.Cost/n + e.Growth*doublingPrice) / requestPrice
	return e
}

// dataBytes is the size of a table-for-table copy.
func (m *Model) dataBytes() float64 {
	bytes := 1.0
	for _, t := range m.all {
		bytes += t.rows * t.ownBytes
	}
	return bytes
}

func (m *Model) queries(w *workload.Workload) (queries []*query) {
	for i := 0; w != nil && i < len(w.Patterns); i++ {
		if q := m.compile(&w.Patterns[i]); q != nil {
			queries = append(queries, q)
		}
	}
	return queries
}

// Unfolded returns the table-for-table copy to compare a bound plan with: no fold, lookup or index.
func (p *Plan) Unfolded(s *schema.Schema) (*Plan, error) {
	plain := &Plan{}
	for _, t := range s.Tables {
		plain.Tables = append(plain.Tables, Table{Name: t.Name})
		plain.Mapping = append(plain.Mapping, *p.MappingOf(t.Name))
	}
	return plain, plain.Bind(s)
}
