package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// doublingPrice is what a plan pays on every statement for storing the data twice over.
const doublingPrice = requestPrice / 4

// Estimate is what a plan stores, and how it serves a log.
type Estimate struct {
	// Growth is the size of the copies and indexes, as a share of the size of the data itself.
	Growth float64 `yaml:"growth" json:"growth"`
	// Statements counts those that use the plan's tables. The rest are shares of them, and means over them.
	Statements int64   `yaml:"statements,omitempty" json:"statements"`
	OneRequest float64 `yaml:"one_request,omitempty" json:"one_request"`
	NoScan     float64 `yaml:"no_scan,omitempty" json:"no_scan"`
	Requests   float64 `yaml:"requests,omitempty" json:"requests"`
	// Cost is what the planner minimises, in requests: bytes and growth are converted at fixed prices.
	Cost float64 `yaml:"cost,omitempty" json:"cost"`
}

// Forecast sets a plan beside a table-for-table copy.
type Forecast struct {
	Plan Estimate `yaml:"plan,flow" json:"plan"`
	Copy Estimate `yaml:"table_for_table,omitempty,flow" json:"table_for_table"`
	// Notes says what of the log was left out.
	Notes []string `yaml:"notes,omitempty" json:"notes,omitempty"`
}

// Forecast prices the plan and a table-for-table copy for a workload, which may be nil.
func (m *Model) Forecast(w *workload.Workload) (*Forecast, error) {
	f := &Forecast{Plan: m.Estimate(w)}
	if w == nil {
		return f, nil
	}
	if f.Notes = slices.Clone(w.Notes); w.Unparsed > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%d of the log's statements could not be parsed; `rowfold workload` shows them", w.Unparsed))
	}
	plain, err := m.plan.Unfolded(m.source)
	if err == nil {
		f.Copy = NewModel(plain, m.source).Estimate(w)
	}
	return f, err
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
	round := func(x float64) float64 { return math.Round(x*1e4) / 1e4 }
	if e.Statements > 0 {
		e.Cost = round((e.Cost/n + e.Growth*doublingPrice) / requestPrice)
	}
	e.Growth, e.OneRequest, e.NoScan, e.Requests = round(e.Growth), round(e.OneRequest/n), round(e.NoScan/n), round(e.Requests/n)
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
