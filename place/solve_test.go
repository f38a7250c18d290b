package place_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/rowfold/rowfold/place"
)

// smallProblem draws a problem of up to 10 pieces, often tight, with weights of many magnitudes.
func smallProblem(r *rand.Rand) *place.Problem {
	p, total := &place.Problem{}, 0.0
	matched := 1 + r.IntN(3)
	for left := 4 + r.IntN(7); left > 0; {
		t := place.Table{Name: fmt.Sprint("t", len(p.Tables)), Size: float64(1 + r.IntN(10)), Pieces: 1}
		switch kind := r.IntN(6); {
		case kind == 0:
			t.Pieces = min(left, 2+r.IntN(2))
		case kind == 1 && matched <= left:
			t.Pieces, t.Splits = matched, "id"
		}
		for _, other := range p.Tables {
			if r.IntN(4) > 0 {
				p.Correlation = append(p.Correlation, place.Pair{A: other.Name, B: t.Name, Count: math.Round(math.Pow(1000, r.Float64()))})
			}
		}
		p.Tables, left, total = append(p.Tables, t), left-t.Pieces, total+t.Size
	}
	nodes, slack := 2+r.IntN(3), 1+r.Float64()*r.Float64()
	for i := range nodes {
		capacity := math.Ceil(total / float64(nodes) * slack * (0.7 + 0.7*r.Float64()))
		p.Nodes = append(p.Nodes, place.Node{Name: fmt.Sprint("n", i), Capacity: capacity})
	}
	return p
}

type piece struct {
	place.Table
	index int
}

// weight is the definition of the cost of two pieces on different nodes.
func weight(p *place.Problem, u, v piece) float64 {
	i := slices.IndexFunc(p.Correlation, func(c place.Pair) bool { return c.A == u.Name && c.B == v.Name || c.B == u.Name && c.A == v.Name })
	if i < 0 {
		return 0
	}
	data := p.Correlation[i].Count * min(u.Size, v.Size)
	switch {
	case u.Splits == "" || u.Splits != v.Splits:
		return data / float64(u.Pieces*v.Pieces)
	case u.index == v.index:
		return data / float64(u.Pieces)
	}
	return 0
}

// enumerate tries every placement. It returns the least cost, infinite if nothing fits, and the fewest moves from start
// at that cost.
func enumerate(p *place.Problem, start place.Placement) (best float64, fewest int) {
	var pieces []piece
	var weights [][]float64
	for _, t := range p.Tables {
		for i := range t.Pieces {
			var row []float64
			for _, v := range pieces {
				row = append(row, weight(p, piece{t, i}, v))
			}
			pieces, weights = append(pieces, piece{t, i}), append(weights, row)
		}
	}
	best = math.Inf(1)
	at, used := make([]int, len(pieces)), make([]float64, len(p.Nodes))
	var visit func(u int, cost float64, moves int)
	visit = func(u int, cost float64, moves int) {
		if u == len(pieces) {
			if cost < best-1e-6 || cost < best+1e-6 && moves < fewest {
				best, fewest = cost, moves
			}
			return
		}
		for n, node := range p.Nodes {
			before, more, moved := used[n], 0.0, 0
			if used[n] += pieces[u].Size / float64(pieces[u].Pieces); used[n] <= node.Capacity+1e-9 {
				for v, w := range weights[u] {
					if at[v] != n {
						more += w
					}
				}
				if start != nil && start[pieces[u].Name][pieces[u].index] != node.Name {
					moved = 1
				}
				at[u] = n
				visit(u+1, cost+more, moves+moved)
			}
			used[n] = before
		}
	}
	visit(0, 0, 0)
	return best, fewest
}

// loads returns the size and the number of pieces on each node, and fails if a capacity is passed.
func loads(t *testing.T, p *place.Problem, placement place.Placement) (sizes, pieces map[string]float64) {
	t.Helper()
	sizes, pieces = map[string]float64{}, map[string]float64{}
	for _, table := range p.Tables {
		for i, size := range table.PieceSizes() {
			sizes[placement[table.Name][i]] += size
			pieces[placement[table.Name][i]]++
		}
	}
	for _, n := range p.Nodes {
		if sizes[n.Name] > n.Capacity+1e-9 {
			t.Errorf("node %s holds %v of %v", n.Name, sizes[n.Name], n.Capacity)
		}
	}
	return sizes, pieces
}

func solve(t *testing.T, p *place.Problem, o place.Options) *place.Solution {
	t.Helper()
	s, err := place.Solve(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	loads(t, p, s.Placement)
	return s
}

func TestSolveEqualsEnumeration(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := smallProblem(r)
		var start place.Placement
		if seed%2 == 1 {
			start = place.Placement{}
			for _, table := range p.Tables {
				for range table.Pieces {
					start[table.Name] = append(start[table.Name], p.Nodes[r.IntN(len(p.Nodes))].Name)
				}
			}
		}
		cost, moves := enumerate(p, start)
		if math.IsInf(cost, 1) {
			_, err := place.Solve(t.Context(), p, place.Options{})
			if e, ok := errors.AsType[*place.NoRoomError](err); !ok || e.Missing <= 0 {
				t.Errorf("seed %d: nothing fits, but the error is %v", seed, err)
			}
			continue
		}
		if s := solve(t, p, place.Options{Start: start, Effort: 0.3}); math.Abs(s.Cost-cost) > 1e-6 || s.Moves != moves {
			t.Errorf("seed %d: cost %v in %d moves, want %v in %d", seed, s.Cost, s.Moves, cost, moves)
		}
	}
}

func experiment(tables, nodes int) place.Experiment {
	return place.Experiment{
		Tables: tables, Nodes: nodes, Size: place.Range{Min: 1, Max: 10}, Correlation: place.Range{Min: 1, Max: 1000},
		PieceSize: 1, Seeds: 20, Seed: 1, Effort: 0.01,
	}
}

func TestSolveIsRepeatable(t *testing.T) {
	p := experiment(40, 20).Problem(1, 15)
	o := place.Options{Seed: 7, Effort: 0.05}
	first := solve(t, p, o)
	if again := solve(t, p, o); !reflect.DeepEqual(first, again) {
		t.Error("the same seed gave another answer")
	}
	o.Seed++
	if other := solve(t, p, o); reflect.DeepEqual(first.Placement, other.Placement) {
		t.Error("another seed gave the same answer")
	}
	if score, err := place.Evaluate(p, first.Placement); err != nil || score != first.Score {
		t.Errorf("Evaluate = %v, %v; Solve said %v", score, err, first.Score)
	}
}

// regions is three tables with the same splits and a lookup table, on roomy nodes.
func regions(ranges, nodes int) *place.Problem {
	p := &place.Problem{
		Tables: []place.Table{
			{Name: "orders", Size: 900, Pieces: ranges, Splits: "order"}, {Name: "lines", Size: 4000, Pieces: ranges, Splits: "order"},
			{Name: "payments", Size: 300, Pieces: ranges, Splits: "order"}, {Name: "nation", Size: 1},
		},
		Correlation: []place.Pair{{A: "orders", B: "lines", Count: 50}, {A: "orders", B: "payments", Count: 5}, {A: "nation", B: "orders", Count: 9}},
	}
	for i := range nodes {
		p.Nodes = append(p.Nodes, place.Node{Name: fmt.Sprint("n", i), Capacity: 1e6})
	}
	return p
}

func TestEvenLoadsKeepMatchingRangesTogether(t *testing.T) {
	for _, c := range [][2]int{{6, 3}, {60, 5}, {2000, 50}} {
		p := regions(c[0], c[1])
		s := solve(t, p, place.Options{Even: true, Effort: 0.2})
		if !slices.Equal(s.Placement["orders"], s.Placement["lines"]) || !slices.Equal(s.Placement["orders"], s.Placement["payments"]) {
			t.Errorf("%v: matching ranges lie apart; locality %v", c, s.Locality)
		}
		sizes, pieces := loads(t, p, s.Placement)
		size, count := 5201/float64(c[1]), float64(3*c[0]+1)/float64(c[1])
		for _, n := range p.Nodes {
			if math.Abs(sizes[n.Name]-size) > size/10 || math.Abs(pieces[n.Name]-count) >= count/10+1 {
				t.Errorf("%v: %s holds %v in %v pieces; the mean is %v in %v", c, n.Name, sizes[n.Name], pieces[n.Name], size, count)
			}
		}
	}
}

func TestStartIsMendedWithFewMoves(t *testing.T) {
	p := regions(60, 5)
	p.Correlation = p.Correlation[:2]
	start := solve(t, p, place.Options{Even: true, Effort: 0.1}).Placement
	if s := solve(t, p, place.Options{Even: true, Start: start, Seed: 3, Effort: 0.1}); s.Moves != 0 {
		t.Errorf("a perfect start took %d moves", s.Moves)
	}
	start["payments"][3] = map[bool]string{true: "n1", false: "n0"}[start["payments"][3] == "n0"]
	start["lines"][40] = "gone"
	if s := solve(t, p, place.Options{Even: true, Start: start, Effort: 0.1}); s.Moves != 2 || s.Cost != 0 {
		t.Errorf("two strays took %d moves and leave the cost %v", s.Moves, s.Cost)
	}
}

func TestFractionsFitExactly(t *testing.T) {
	p := &place.Problem{
		Tables: []place.Table{{Name: "a", Size: 0.1}, {Name: "b", Size: 0.2, Pieces: 3}},
		Nodes:  []place.Node{{Name: "n", Capacity: 0.3}},
	}
	if s := solve(t, p, place.Options{}); s.Locality != 1 {
		t.Errorf("locality %v", s.Locality)
	}
}
