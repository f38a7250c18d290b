package rowfold

import (
	"context"
	"math"
	"strconv"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/source/connect"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
)

// PlanOptions say what to plan.
type PlanOptions struct {
	// Source is the address of a database.
	Source string
	// Tables limits the job to these tables. The default is all.
	Tables []string
	// Fold is the fold to use wherever a child allows it. The default is plan.Columns.
	Fold plan.Fold
	// Plan, if set, is used instead of a proposed one. It is completed in place.
	Plan *plan.Plan
}

// Plan proposes a target schema and a mapping for a database, with the reasons. It moves nothing.
func Plan(ctx context.Context, o PlanOptions) (*plan.Plan, error) {
	db, err := connect.Open(ctx, o.Source)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	s, err := db.Catalogue(ctx, o.only())
	if err != nil {
		return nil, err
	}
	snapshot, err := db.Snapshot(ctx, s, 1)
	if err != nil {
		return nil, err
	}
	defer release(ctx, snapshot)
	return o.plan(ctx, s, snapshot.Sessions()[0])
}

// release ends a snapshot whose consistency no longer matters.
func release(ctx context.Context, snapshot source.Snapshot) { _ = snapshot.Release(ctx) }

func (o PlanOptions) only() []string {
	if len(o.Tables) == 0 && o.Plan != nil {
		return o.Plan.Only
	}
	return o.Tables
}

// plan returns the plan for a schema, bound to it.
func (o PlanOptions) plan(ctx context.Context, s *schema.Schema, session source.Session) (p *plan.Plan, err error) {
	options := plan.Options{Fold: o.Fold, Data: sourceData{ctx, session}}
	if p = o.Plan; p != nil {
		err = p.Fit(s, options)
	} else {
		p, err = plan.Propose(s, options)
	}
	if err != nil {
		return nil, err
	}
	if len(o.only()) > 0 {
		p.Only = nil
		for _, t := range s.Tables {
			p.Only = append(p.Only, t.Name)
		}
	}
	return p, nil
}

// sourceData answers the planner's questions from the database.
type sourceData struct {
	ctx     context.Context
	session source.Session
}

// Crowd takes the value that is most frequent in a sample, and has the server count it.
func (d sourceData) Crowd(t *schema.Table, columns []string, many int64) (int64, error) {
	const pointsPerCrowd = 4
	points, err := d.session.Sample(d.ctx, t, columns, int(t.Rows/many+1)*pointsPerCrowd)
	if err != nil {
		return 0, err
	}
	rows := map[string]int64{}
	var most string
	for _, p := range points {
		if p.Values.HasNull() {
			continue
		}
		value := string(p.Values)
		if rows[value] += p.Rows; rows[value] > rows[most] {
			most = value
		}
	}
	if rows[most] < many/2 {
		return 0, nil
	}
	only := &source.Bound{Values: row.Row(most), Inclusive: true}
	return d.session.Count(d.ctx, source.Query{Table: t, Order: columns, From: only, To: only})
}

func (d sourceData) FitsTimestamp(t *schema.Table, column string) (bool, error) {
	bound := func(n int64) *source.Bound {
		return &source.Bound{Values: row.Of(strconv.AppendInt(nil, n, 10)), Inclusive: true}
	}
	for _, q := range []source.Query{{To: bound(-1)}, {From: bound(math.MaxInt64)}} {
		q.Table, q.Order = t, []string{column}
		if outside, err := d.session.Count(d.ctx, q); outside > 0 || err != nil {
			return false, err
		}
	}
	return true, nil
}
