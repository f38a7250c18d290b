// Package task cuts a fold into units of work and runs them.
//
// A target table takes one of two paths, which give the same entries. On the merge path, one task reads
// a range of parents and their children in key order. On the sort path, tasks extract parts of tables
// into a shuffle, and later tasks read it back by range. Indexes and children without a parent turn up
// along the way, go into a second shuffle, and are read back next. The digests of runs go into a third.
package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/progress"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/shuffle"
)

// Job folds a snapshot into outputs, one for each range of each target table.
type Job struct {
	Layout  *fold.Layout
	Workers int
	// Memory bounds the process, of which the shuffles take the larger part.
	Memory int64
	// RangeBytes is the size of a range in bytes of source rows. By default it follows from Workers.
	RangeBytes int64
	// Sort sends all tables down the sort path.
	Sort bool
	// ChunkRows is the number of parents that come before their children on the merge path. By default it follows from Memory.
	ChunkRows int
	// Count checks the rows that were read against the server's own counts.
	Count bool
	Meter *progress.Meter
	// Fixed, if set, returns ranges of a table that must stay as they are, ascending and apart.
	Fixed func(t *fold.Table) []store.KeyRange
	// Common lists tables that are to have the same ranges, whatever Fixed says.
	Common []CommonKey
	// Open is called, from several goroutines, for every range of every table of the layout.
	Open func(ctx context.Context, r Range) (Output, error)
}

// Range is one range of a target table.
type Range struct {
	Table  *fold.Table
	Number int
	Of     int // the number of the table's ranges
	Keys   store.KeyRange
}

// Output takes the entries of one range.
type Output interface {
	fold.RunSink
	// Finish is called after the last entry, unless the range failed. It may return ErrAgain.
	Finish() error
	// Close is always called, last.
	Close()
}

// ErrAgain asks for a range to be opened and filled once more.
var ErrAgain = errors.New("fill the range again")

// Result describes the rows that were read.
type Result struct {
	// Rows holds a digest for each fold.Member.Origin, taken before the rows were sorted or folded.
	Rows  map[string]row.Digest
	Bytes int64
}

// task is one unit of work.
type task struct {
	bytes int64 // an estimate, so that large tasks can start first
	run   func(context.Context, *worker) error
}

// The rounds in which tables go through a shuffle. Each feeds those after it.
const (
	sortRound = iota
	derivedRound
	digestRound
	rounds
)

var roundOf = map[fold.Role]int{fold.Main: sortRound, fold.Orphans: derivedRound, fold.Indexed: derivedRound, fold.Digests: digestRound}

type run struct {
	Job
	workers  []*worker
	shuffles [rounds]*shuffle.Shuffle
	counts   []int64 // the server's, in the order of homes
	homes    []*fold.Member
	alike    map[*fold.Table][]store.KeyRange // the ranges of tables with a common key
}

// Run runs a job, and releases the snapshot as soon as all rows are read.
func Run(ctx context.Context, snapshot source.Snapshot, job Job) (*Result, error) {
	r := &run{Job: job}
	for round, share := range [rounds]int64{2, 5, 32} {
		r.shuffles[round] = shuffle.New(shuffle.Options{
			Context: ctx, Memory: job.Memory / share, Writers: job.Workers, Partitions: len(job.Layout.Tables),
		})
		defer r.shuffles[round].Close()
	}
	for range job.Workers {
		r.workers = append(r.workers, newWorker(r))
	}
	sessions := snapshot.Sessions()
	readers := r.workers[:min(len(sessions), len(r.workers))]
	for i, w := range readers {
		w.session = sessions[i]
	}

	if err := r.cutAlike(ctx, sessions[0]); err != nil {
		return nil, err
	}
	tasks, err := r.sourceTasks(ctx, readers)
	if err != nil {
		return nil, err
	}
	if err := runAll(ctx, readers, tasks); err != nil {
		return nil, err
	}
	if err := snapshot.Release(ctx); err != nil {
		return nil, err
	}
	for round, phase := range [rounds]string{"sort", "index", "digest"} {
		if err := r.drain(ctx, round, phase); err != nil {
			return nil, err
		}
	}
	return r.result()
}

// Spilled returns the tables that take the sort path, if they do not fit in its memory.
func (j Job) Spilled() (tables []*schema.Table) {
	var bytes int64
	for _, t := range j.Layout.Tables {
		if t.Role == fold.Main && !(&run{Job: j}).merges(t) {
			for _, m := range t.Members {
				tables, bytes = append(tables, m.Source), bytes+m.Source.Bytes
			}
		}
	}
	if bytes < j.Memory/2 {
		return nil
	}
	return tables
}

// merges reports whether a table takes the merge path, on which the source must understand each fixed bound.
func (r *run) merges(t *fold.Table) bool {
	return t.Role == fold.Main && !r.Sort && mergeable(t) && !slices.ContainsFunc(keepFixed(nil, r.fixed(t)), func(key []byte) bool {
		_, ok := t.KeyValues(key)
		return !ok
	})
}

// sourceTasks cuts up all the work that needs the source. The cutting asks the source too, table by table.
func (r *run) sourceTasks(ctx context.Context, readers []*worker) ([]task, error) {
	var cutters []task
	cut := make([][]task, len(r.Layout.Tables))
	var rows int64
	for _, t := range r.Layout.Tables {
		if t.Role != fold.Main {
			continue
		}
		r.homes = append(r.homes, t.Members...)
		cutter := r.mergeTasks
		if !r.merges(t) {
			cutter = r.extractTasks
		}
		cutters = append(cutters, task{run: func(ctx context.Context, w *worker) (err error) {
			cut[t.Number], err = cutter(ctx, w.session, t)
			return err
		}})
	}
	if err := runAll(ctx, readers, cutters); err != nil {
		return nil, err
	}
	tasks := slices.Concat(cut...)

	r.counts = make([]int64, len(r.homes))
	for i, m := range r.homes {
		rows += m.Source.Rows
		if r.Count {
			tasks = append(tasks, task{bytes: m.Source.Bytes / 8, run: func(ctx context.Context, w *worker) (err error) {
				r.counts[i], err = w.session.Count(ctx, source.Query{Table: m.Source})
				return err
			}})
		}
	}
	r.Meter.Begin("extract", rows)
	return tasks, nil
}

// drain closes the workers' writers of a round's shuffle, and hands the tables in it to their outputs.
func (r *run) drain(ctx context.Context, round int, phase string) error {
	s := r.shuffles[round]
	var closers errgroup.Group
	for _, w := range r.workers {
		closers.Go(w.shufflers[round].writer.Close)
	}
	if err := closers.Wait(); err != nil {
		return err
	}
	var tasks []task
	var rows int64
	for _, t := range r.Layout.Tables {
		if roundOf[t.Role] == round && !r.merges(t) {
			records, _ := s.Size(t.Number)
			rows, tasks = rows+records, append(tasks, r.sortedTasks(s, t)...)
		}
	}
	r.Meter.Begin(phase, rows)
	return errors.Join(runAll(ctx, r.workers, tasks), s.Close())
}

func (r *run) result() (*Result, error) {
	result := &Result{Rows: map[string]row.Digest{}}
	for _, w := range r.workers {
		result.Bytes += w.bytes
		for _, t := range r.Layout.Tables {
			for _, m := range t.Members {
				digest := result.Rows[m.Origin()]
				digest.Merge(w.digests[t.Number][m.Number])
				result.Rows[m.Origin()] = digest
			}
		}
	}
	for i, m := range r.homes {
		if read := result.Rows[m.Origin()].Count; r.Count && read != r.counts[i] {
			return nil, fmt.Errorf("%s: the server counts %d rows, but sent %d; check the table and its indexes for damage", m.Source.Name, r.counts[i], read)
		}
	}
	return result, nil
}

// runAll runs tasks on workers, the largest first, until one fails.
func runAll(ctx context.Context, workers []*worker, tasks []task) error {
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(b.bytes, a.bytes) })
	queue := make(chan task, len(tasks))
	for _, t := range tasks {
		queue <- t
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for _, w := range workers {
		group.Go(func() error {
			for t := range queue {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := t.run(ctx, w); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
