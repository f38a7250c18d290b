package placement

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
	"github.com/rowfold/rowfold/internal/task"
	"github.com/rowfold/rowfold/place"
)

// Target is the tables of a store on a cluster.
type Target struct {
	Client   *rpc.Client
	Manifest *store.Manifest
	Tables   map[string]rpc.Table // by their names in the manifest
	Layout   *fold.Layout
	Common   []task.CommonKey
}

// survey is a target as the cluster has it at one moment.
type survey struct {
	Target
	servers map[string]rpc.Server // the live ones, by host:port
	tables  []*table
	today   store.Spots
}

type table struct {
	name    string
	regions []region
	splits  string // names its common key, if it has one
	// pieces are the starts of its regions and, under a common key, of the other tables' regions too. So pieces match
	// even after HBase has split a region of one table.
	pieces [][]byte
}

type region struct {
	rpc.Region
	rpc.Load
	size int64
}

func (t Target) survey(ctx context.Context) (*survey, error) {
	s := &survey{Target: t, servers: map[string]rpc.Server{}, today: store.Spots{}}
	servers, err := t.Client.Servers(ctx)
	if err != nil {
		return nil, err
	}
	loads := map[string]rpc.Load{}
	for _, server := range servers {
		s.servers[server.Address()] = server
		own, err := t.Client.Loads(ctx, server)
		if err != nil {
			return nil, err
		}
		maps.Copy(loads, own)
	}
	byLayout := map[*fold.Table]*table{}
	for _, laid := range t.Layout.Tables {
		stored := t.Manifest.Table(laid.Name)
		if stored == nil || laid.Role == fold.Digests {
			continue
		}
		regions, err := t.Client.Regions(ctx, t.Tables[laid.Name])
		if err != nil {
			return nil, err
		}
		found := &table{name: laid.Name}
		for _, r := range regions {
			found.regions = append(found.regions, region{r, loads[r.Name], sizeOf(r, loads[r.Name], stored)})
			found.pieces = append(found.pieces, r.Start)
			s.today[laid.Name] = append(s.today[laid.Name], store.Spot{Start: r.Start, Server: r.Server.Address()})
		}
		s.tables, byLayout[laid] = append(s.tables, found), found
	}
	for _, key := range t.Common {
		var starts [][]byte
		for _, laid := range key.Tables {
			starts = append(starts, byLayout[laid].pieces...)
		}
		slices.SortFunc(starts, bytes.Compare)
		starts = slices.CompactFunc(starts, bytes.Equal)
		for _, laid := range key.Tables {
			byLayout[laid].splits, byLayout[laid].pieces = key.Tables[0].Name, starts
		}
	}
	return s, nil
}

// sizeOf prefers the size of the files that were loaded into a region, as HBase counts whole MiB and no cells in memory.
func sizeOf(r rpc.Region, load rpc.Load, stored *store.Table) int64 {
	n, found := slices.BinarySearchFunc(stored.Ranges, r.Start, func(r store.Range, start []byte) int { return bytes.Compare(r.Start, start) })
	if !found || !bytes.Equal(stored.Keys(n).Stop, r.Stop) {
		return load.Bytes
	}
	var loaded int64
	for _, f := range stored.Ranges[n].Files {
		loaded += f.Bytes
	}
	if load.Bytes > loaded+1<<20 {
		return load.Bytes
	}
	return loaded
}

func (s *survey) serverNames() []string { return slices.Sorted(maps.Keys(s.servers)) }

// problem poses the placement of the tables' pieces on some servers, which have room for anything.
func (s *survey) problem(servers []string) *place.Problem {
	p, total := &place.Problem{}, 0.0
	for _, t := range s.tables {
		posed := place.Table{Name: t.name, Pieces: len(t.pieces), Splits: t.splits}
		rest := t.pieces
		for _, r := range t.regions {
			n := 1
			for n < len(rest) && r.Holds(rest[n]) {
				n++
			}
			posed.Shares, rest = append(posed.Shares, slices.Repeat([]float64{float64(r.size) / float64(n)}, n)...), rest[n:]
			posed.Size += float64(r.size)
		}
		p.Tables, total = append(p.Tables, posed), total+posed.Size
	}
	for _, server := range servers {
		p.Nodes = append(p.Nodes, place.Node{Name: server, Capacity: total})
	}
	for _, pair := range s.Manifest.Correlation {
		if s.today[pair.A] != nil && s.today[pair.B] != nil { // a table for orphans may not be there
			p.Correlation = append(p.Correlation, place.Pair{A: pair.A, B: pair.B, Count: float64(pair.Count)})
		}
	}
	return p
}

// serverOf returns where spots have a row, or where it is today if they do not know its table.
func (s *survey) serverOf(spots store.Spots, table string, row []byte) string {
	return cmp.Or(spots.Server(table, row), s.today.Server(table, row))
}

// pieces returns the server of each piece.
func (s *survey) pieces(spots store.Spots) place.Placement {
	placement := place.Placement{}
	for _, t := range s.tables {
		for _, start := range t.pieces {
			placement[t.name] = append(placement[t.name], s.serverOf(spots, t.name, start))
		}
	}
	return placement
}

// score returns the join bytes that would cross servers, at today's sizes, if the rows were in these spots.
func (s *survey) score(spots store.Spots) (place.Score, error) {
	pieces := s.pieces(spots)
	servers := slices.Concat(slices.Collect(maps.Values(pieces))...)
	slices.Sort(servers)
	return place.Evaluate(s.problem(slices.Compact(servers)), pieces)
}

// plan places the regions on the live servers, evenly, and with the fewest moves from where they are.
func (s *survey) plan(ctx context.Context) (*store.Placement, error) {
	const negligible = 64 << 20 // bytes by which servers may always differ from the mean
	servers := s.serverNames()
	solution, err := place.Solve(ctx, s.problem(servers), place.Options{Even: true, Slack: negligible, Start: s.pieces(s.today)})
	if err != nil {
		return nil, err
	}
	planned := &store.Placement{Servers: servers, Planned: store.Spots{}, Assigned: s.today}
	if earlier := s.Manifest.Placement; earlier != nil {
		planned.Assigned = earlier.Assigned
	}
	for _, t := range s.tables {
		for _, r := range t.regions {
			first, _ := slices.BinarySearchFunc(t.pieces, r.Start, bytes.Compare)
			planned.Planned[t.name] = append(planned.Planned[t.name], store.Spot{Start: r.Start, Server: solution.Placement[t.name][first]})
		}
	}
	return planned, nil
}
