package placement

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	movesAtOnce = 4 // a region serves nobody while it moves
	// localEnough is the share of a region's blocks on its own host from which a compaction is not worth its cost.
	localEnough = 0.9
)

// Plan gives the manifest a new placement if it has none for the servers that are live, or with force, and reports
// whether it did.
func (t Target) Plan(ctx context.Context, force bool) (bool, error) {
	s, err := t.survey(ctx)
	if err != nil {
		return false, err
	}
	if old := t.Manifest.Placement; old != nil && !force && slices.Equal(old.Servers, s.serverNames()) {
		return false, nil
	}
	planned, err := s.plan(ctx)
	if err == nil {
		t.Manifest.Placement = planned
	}
	return err == nil, err
}

// Check compares the cluster with the manifest's placement.
func (t Target) Check(ctx context.Context) (*Report, error) {
	s, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	return s.report()
}

// Move moves the regions that are not on their planned servers, and no others. It returns them as they were.
func (t Target) Move(ctx context.Context) (moved []Region, err error) {
	s, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(movesAtOnce)
	for _, table := range s.tables {
		for _, r := range table.regions {
			described := s.describe(table, r)
			if to, live := s.servers[described.Planned]; live && described.Planned != described.Server {
				moved = append(moved, described)
				group.Go(func() error { return t.Client.Move(ctx, r.Region, to) })
			}
		}
	}
	return moved, group.Wait()
}

// Apply moves the regions that have drifted. As a move leaves a region's blocks where they are in HDFS, it then has
// HBase compact the regions whose blocks are remote, and does not wait for that.
func (t Target) Apply(ctx context.Context) (*Report, error) {
	moved, err := t.Move(ctx)
	if err != nil {
		return nil, err
	}
	s, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	report, err := s.report()
	if err != nil {
		return nil, err
	}
	report.Moved = append(report.Moved, moved...)
	report.Compacting, err = s.compactRemote(ctx)
	return report, err
}

func (s *survey) compactRemote(ctx context.Context) (n int, err error) {
	for _, table := range s.tables {
		for _, r := range table.regions {
			if r.Files > 0 && r.Locality < localEnough {
				if err := s.Client.Compact(ctx, r.Region); err != nil {
					return n, err
				}
				n++
			}
		}
	}
	return n, nil
}
