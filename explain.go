package rowfold

import (
	"context"
	"io"

	"github.com/rowfold/rowfold/internal/analyze"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// ExplainOptions name a plan, and one statement or some logs.
type ExplainOptions struct {
	Plan *plan.Plan
	// Source is the address of the database. Only ServerLog and a plan without a mapping need one.
	Source    string
	Statement string
	Logs      []string
	Stdin     io.Reader
}

// Explanation is how a plan serves each statement, and all of them.
type Explanation struct {
	Statements []plan.Explanation `json:"statements"`
	Forecast   *plan.Forecast     `json:"forecast"`
}

// Explain returns the Gets, index reads and scans that serve statements, and the copies that writes must update.
func Explain(ctx context.Context, o ExplainOptions) (*Explanation, error) {
	s, err := o.schema(ctx)
	if err == nil {
		err = o.Plan.Bind(s)
	}
	if err != nil {
		return nil, err
	}
	w := &workload.Workload{}
	if len(o.Logs) > 0 {
		w, err = ReadWorkload(ctx, WorkloadOptions{Logs: o.Logs, Source: o.Source, Schema: s, Stdin: o.Stdin})
	} else if p, failure := analyze.Statement(o.Statement, s); failure == nil {
		w.Patterns = append(w.Patterns, *p)
		for _, name := range p.Unknown {
			w.Notes = append(w.Notes, "none of the statement's tables has a column "+name+"; the steps leave it out")
		}
	} else {
		err = failure
	}
	if err != nil {
		return nil, err
	}
	x, model := &Explanation{Statements: []plan.Explanation{}}, plan.NewModel(o.Plan, s)
	for i := range w.Patterns {
		x.Statements = append(x.Statements, model.Explain(&w.Patterns[i]))
	}
	x.Forecast, err = model.Forecast(w)
	return x, err
}

func (o ExplainOptions) schema(ctx context.Context) (*schema.Schema, error) {
	if o.Source == "" {
		return o.Plan.Schema()
	}
	db, err := openDatabase(ctx, o.Source, o.Plan.Only)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.schema, nil
}
