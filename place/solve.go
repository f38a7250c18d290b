package place

import (
	"cmp"
	"context"
	"fmt"
)

// MaxEffort is the limit of Options.Effort.
const MaxEffort = 1000

// Options steer Solve. The zero value is a good choice.
type Options struct {
	// Seed picks the search's random choices. The same problem and options give the same answer.
	Seed uint64
	// Effort multiplies the work of the search, which is counted in steps, not in time. 0 means 1.
	Effort float64
	// Even keeps every node's size and number of pieces within a tenth of the mean or, where the pieces are too
	// coarse for that, as close as dealing them out by size comes.
	Even bool
	// Slack is a size by which a node may differ from the mean under Even, where that is more than a tenth.
	Slack float64
	// Start is where the pieces are now. Among placements of the same cost, Solve prefers the fewest moves from there.
	// It may leave pieces out, and may name tables and nodes that are gone.
	Start Placement
}

// Validate names an option that is out of range.
func (o Options) Validate() error {
	if !(o.Effort >= 0 && o.Effort <= MaxEffort) {
		return fmt.Errorf("the effort is %v; it must lie between 0 and %d", o.Effort, MaxEffort)
	}
	if err := checkAmount("slack", o.Slack); err != nil {
		return fmt.Errorf("the search %w", err)
	}
	return nil
}

// Solution is a placement, with its score beside those of two methods that ignore correlation.
type Solution struct {
	Placement Placement `json:"placement"`
	Score
	// Moves counts the pieces that leave the node that Options.Start gave them.
	Moves int `json:"moves"`
	// Random is the mean score of putting each piece on any node with room, as Sqoop's mappers do.
	Random Score `json:"random"`
	// RoundRobin is the score of giving each piece to the next node with room.
	RoundRobin Score `json:"round_robin"`
}

// Solve places the tables. It never passes a capacity: if they do not fit, the error is a *NoRoomError.
func Solve(ctx context.Context, p *Problem, o Options) (*Solution, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	m, err := newModel(p)
	if err != nil {
		return nil, err
	}
	at, err := m.solve(ctx, o)
	if err != nil {
		return nil, err
	}
	s := &Solution{Placement: m.placement(at), Score: m.score(at), Random: m.randomScore(o.Seed), RoundRobin: m.score(m.roundRobin())}
	for table, nodes := range s.Placement {
		for i, was := range o.Start[table] {
			if i < len(nodes) && nodes[i] != was {
				s.Moves++
			}
		}
	}
	return s, nil
}

func (m *model) solve(ctx context.Context, o Options) (assignment, error) {
	if err := m.checkRoom(); err != nil {
		return nil, err
	}
	var home assignment
	if o.Start != nil {
		home = m.assignment(o.Start)
	}
	a := newSearch(newState(m, home), o.Seed)
	if !a.begin(o) {
		return nil, m.leftOver()
	}

	// Small problems get many short runs, large ones a single long one.
	pieces := float64(len(m.size))
	work := cmp.Or(o.Effort, 1) * min(max(200_000*pieces*pieces, 1e7), max(2.5e8, 50_000*pieces))
	runs := max(int(work/(8_000*pieces*pieces+200_000)), 1)
	each := int64(work) / int64(runs)
	typical, lightest := a.weights()
	if home != nil { // mend the start without shaking it up
		a.empty()
		a.set(home)
		a.fill()
		a.keep()
		a.resetFines(typical / 1000)
		a.anneal(ctx, stayBonus/4, stayBonus/4, each/4, false)
		a.settle(ctx, each/10, lightest)
	}
	a.empty()
	a.fill()
	a.keep()
	for run := 0; run < runs && ctx.Err() == nil; run++ {
		hot := typical * [...]float64{0.5, 1.5, 0.25, 5}[run%4]
		cold := hot / 30
		a.resetFines(2 * typical)
		a.anneal(ctx, hot, cold, each*17/20, true)
		a.anneal(ctx, cold, min(cold, lightest/8), each/10, false)
		a.settle(ctx, each/20, lightest)
	}
	a.set(a.best)
	a.settle(ctx, each/20, lightest)
	return a.best, ctx.Err()
}

// begin finds a first assignment within the capacities, and narrows the bounds around it if loads are to be even.
func (a *search) begin(o Options) bool {
	var at assignment
	if o.Even {
		at = a.deal()
	}
	if at == nil {
		at = a.pack()
	}
	if at == nil {
		return false
	}
	a.set(at)
	if o.Even {
		a.keepEven(int64(min(o.Slack/a.unit, 1<<precision)))
	}
	a.keep()
	return true
}

// settle takes only improvements, under fines that no gain can pay.
func (a *search) settle(ctx context.Context, work int64, lightest float64) {
	a.resetFines(float64(a.meanPiece) * (2 << precision))
	a.goHome(4 * work)
	a.anneal(ctx, lightest/8, lightest/100, work, false)
	a.goHome(4 * work)
}
