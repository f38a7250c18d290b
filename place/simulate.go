package place

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// Experiment compares Solve with random placement on made-up problems, over a range of node capacities. It follows
// the experiment of Hsu et al. (2014).
type Experiment struct {
	Tables int `json:"tables"`
	Nodes  int `json:"nodes"`
	// Size is the range of a table's size in GB, and Correlation that of each pair's count. Both are drawn uniformly.
	Size        Range `json:"size"`
	Correlation Range `json:"correlation"`
	// PieceSize is the largest piece in GB.
	PieceSize  float64   `json:"piece_size"`
	Capacities []float64 `json:"capacities"`
	// Seeds is the number of problems whose mean makes a point; Seed is the first one's.
	Seeds  int     `json:"seeds"`
	Seed   uint64  `json:"seed"`
	Effort float64 `json:"effort"`
}

// Range is the whole numbers from Min to Max.
type Range struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

func (r Range) draw(random *rand.Rand) float64 { return float64(r.Min + random.IntN(r.Max-r.Min+1)) }

// Outcome is the result of an experiment.
type Outcome struct {
	Experiment
	Points []Point `json:"points"`
	// Unfit lists the capacities that are left out because the tables of at least one seed do not fit.
	Unfit []float64 `json:"unfit"`
}

// Point holds the means at one capacity.
type Point struct {
	Capacity float64 `json:"capacity"`
	// Fill is the share of the cluster's capacity that the tables take.
	Fill float64 `json:"fill"`
	// Locality is that of Solve, and Sqoop that of random placement.
	Locality float64 `json:"locality"`
	Sqoop    float64 `json:"sqoop"`
}

// Validate names the first parameter that is out of range.
func (e Experiment) Validate() error {
	const maxSeeds, maxDrawn = 10_000, 1_000_000_000
	switch {
	case e.Tables < 2 || e.Tables > MaxTables:
		return fmt.Errorf("an experiment has 2 to %d tables, not %d", MaxTables, e.Tables)
	case e.Nodes < 1 || e.Nodes > MaxNodes:
		return fmt.Errorf("an experiment has 1 to %d nodes, not %d", MaxNodes, e.Nodes)
	case e.Size.Min < 1 || e.Size.Max < e.Size.Min || e.Size.Max > maxDrawn:
		return fmt.Errorf("the sizes %d to %d are no range within 1 to %d", e.Size.Min, e.Size.Max, maxDrawn)
	case e.Correlation.Min < 0 || e.Correlation.Max < e.Correlation.Min || e.Correlation.Max > maxDrawn:
		return fmt.Errorf("the correlations %d to %d are no range within 0 to %d", e.Correlation.Min, e.Correlation.Max, maxDrawn)
	case !(e.PieceSize > 0) || math.IsInf(e.PieceSize, 0) || float64(e.Tables)*math.Ceil(float64(e.Size.Max)/e.PieceSize) > MaxPieces:
		return fmt.Errorf("the piece size %v must be positive, and give at most %d pieces", e.PieceSize, MaxPieces)
	case len(e.Capacities) == 0 || slices.ContainsFunc(e.Capacities, func(c float64) bool { return c == 0 || checkAmount("", c) != nil }):
		return fmt.Errorf("the capacities %v must be positive numbers", e.Capacities)
	case e.Seeds < 1 || e.Seeds > maxSeeds:
		return fmt.Errorf("an experiment has 1 to %d seeds, not %d", maxSeeds, e.Seeds)
	}
	return Options{Effort: e.Effort}.Validate()
}

// Problem draws the problem of one seed. Its tables and their correlation do not depend on the capacity.
func (e Experiment) Problem(seed uint64, capacity float64) *Problem {
	random, p := rand.New(rand.NewPCG(seed, 2)), &Problem{}
	for i := range e.Tables {
		size := e.Size.draw(random)
		table := Table{Name: "t" + strconv.Itoa(i+1), Size: size, Pieces: int(math.Ceil(size / e.PieceSize))}
		for _, other := range p.Tables {
			p.Correlation = append(p.Correlation, Pair{table.Name, other.Name, e.Correlation.draw(random)})
		}
		p.Tables = append(p.Tables, table)
	}
	for i := range e.Nodes {
		p.Nodes = append(p.Nodes, Node{"n" + strconv.Itoa(i+1), capacity})
	}
	return p
}

// Run carries out the experiment on all cores.
func (e Experiment) Run(ctx context.Context) (*Outcome, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	e.Capacities = slices.Compact(slices.Sorted(slices.Values(e.Capacities)))
	out := &Outcome{Experiment: e, Points: []Point{}, Unfit: []float64{}}
	for _, capacity := range e.Capacities {
		point, err := e.point(ctx, capacity)
		if _, unfit := errors.AsType[*NoRoomError](err); unfit {
			out.Unfit = append(out.Unfit, capacity)
			continue
		}
		if err != nil {
			return nil, err
		}
		out.Points = append(out.Points, point)
	}
	return out, nil
}

func (e Experiment) point(ctx context.Context, capacity float64) (Point, error) {
	trials := make([]Point, e.Seeds)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range trials {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			seed := e.Seed + uint64(i)
			p := e.Problem(seed, capacity)
			s, err := Solve(ctx, p, Options{Seed: seed, Effort: e.Effort})
			if err != nil {
				return err
			}
			trials[i] = Point{Locality: s.Locality, Sqoop: s.Random.Locality}
			for _, t := range p.Tables {
				trials[i].Fill += t.Size / (capacity * float64(e.Nodes))
			}
			return nil
		})
	}
	err := group.Wait()
	mean, n := Point{Capacity: capacity}, float64(e.Seeds)
	for _, t := range trials {
		mean.Fill += t.Fill / n
		mean.Locality += t.Locality / n
		mean.Sqoop += t.Sqoop / n
	}
	return mean, err
}
