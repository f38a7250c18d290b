package rowfold

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowfold/rowfold/internal/files"
	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/task"
	"github.com/rowfold/rowfold/internal/verify"
	"github.com/rowfold/rowfold/plan"
)

// intoFiles writes a database as row files, reads them back and commits them.
func (m *migration) intoFiles(ctx context.Context, db *database) (_ *Summary, err error) {
	if m.Load == LoadPuts {
		return nil, fmt.Errorf("--load puts is for an HBase target, which %s is not", m.Target)
	}
	stage, err := files.NewStage(ctx, m.Target, files.Options{Replace: m.Replace, Compression: string(m.Codec), AsText: m.AsText})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.Abort()) }()

	var layout *fold.Layout
	source := reading{address: m.Source, tables: m.only(), retries: m.Retries, meter: m.meter}
	if err := source.run(ctx, db, func(db *database) (err error) {
		layout, err = m.extractFiles(ctx, db, stage)
		return err
	}); err != nil {
		return nil, err
	}
	m.lap(&m.summary.Seconds.Extract)
	if !m.NoVerify {
		if err := stage.ReadBack(ctx, layout, m.Workers, m.meter); err != nil {
			return nil, err
		}
		m.lap(&m.summary.Seconds.Verify)
	}
	m.meter.Begin("commit", 0)
	if err := stage.Commit(); err != nil {
		return nil, err
	}
	m.lap(&m.summary.Seconds.Load)
	m.summary.Target, m.summary.Verified, m.summary.Notes = m.Target, !m.NoVerify, append(source.notes, m.summary.Notes...)
	m.summary.describe(stage.Manifest(), layout)
	m.summary.nameFamiliesAsTables()
	return &m.summary, nil
}

// nameFamiliesAsTables describes row files, in which each source table stands under its own name.
func (s *Summary) nameFamiliesAsTables() {
	held := map[string][]string{}
	for i := range s.Tables {
		t := &s.Tables[i]
		t.Family, held[t.Target] = t.Name, append(held[t.Target], t.Name)
	}
	for i, t := range s.Targets {
		if names := held[t.Name]; names != nil {
			s.Targets[i].Families = names
		}
	}
}

func (m *migration) extractFiles(ctx context.Context, db *database, stage *files.Stage) (*fold.Layout, error) {
	created := time.Now().UTC()
	m.fitRows(db.schema)
	snapshot, err := db.snapshot(ctx, m.Resources)
	if err != nil {
		return nil, err
	}
	defer release(ctx, snapshot)
	p, err := m.planned(ctx, db, snapshot)
	if err != nil {
		return nil, err
	}
	w, err := stage.Writer(db.schema, p, m.Memory/int64(m.Workers))
	if err != nil {
		return nil, err
	}
	read, err := db.run(ctx, snapshot, p, m.Resources, task.Job{
		Layout: w.Layout, RangeBytes: m.RangeBytes, Sort: m.Sort, ChunkRows: w.ChunkRows, Count: !m.NoVerify, Meter: m.meter, Open: w.Open,
	})
	if err != nil {
		return nil, err
	}
	m.summary.Notes = append(snapshot.Notes(), p.Forecast.Notes...)
	manifest := stage.Manifest()
	manifest.Created, manifest.Tables, manifest.Rows, m.summary.Bytes = created, w.Tables(), read.Rows, read.Bytes
	return w.Layout, nil
}

// openFiles opens a folder of row files as a target.
func openFiles(ctx context.Context, address string) (*Target, error) {
	set, err := files.Open(ctx, address)
	if err != nil {
		return nil, err
	}
	t, err := newTarget(nil, set)
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	t.files = set
	return t, nil
}

// compareFiles compares digests, and reads the source again for the rows of the tables that differ.
func (v *Verification) compareFiles(ctx context.Context, db *database, set *files.Set, p *plan.Plan, r Resources, job task.Job, reporter *verify.Reporter) error {
	job.Open = func(context.Context, task.Range) (task.Output, error) { return task.Discard{}, nil }
	read, err := v.fold(ctx, db, p, r, job)
	if err != nil {
		return err
	}
	audit, err := set.Audit(ctx, job.Layout, r.Workers, job.Meter)
	if err != nil {
		return err
	}
	tables := audit.Differing(read.Rows)
	if tables == nil {
		return audit.Altered
	}
	r.Memory /= 2
	comparison := files.Compare(ctx, job.Layout, tables, r.Memory)
	defer comparison.Close()
	v.Tables, v.Rows, job.Open = 0, 0, comparison.Open
	if _, err := v.fold(ctx, db, p, r, job); err != nil {
		return err
	}
	return comparison.Finish(ctx, set, reporter)
}
