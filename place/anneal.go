package place

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// How much a node's fine changes in one round of the search.
const (
	fineRise = 0.1
	fineFall = 0.005
)

// search is simulated annealing. Full nodes would block most moves, so a node may break its bounds for a fine, which
// rises while it does and falls while it does not. The best assignment within bounds is kept.
type search struct {
	*state
	random    *rand.PCG
	fine      []float64 // by node: the price of a unit of breach
	baseFine  float64
	steepness float64      // makes the fine double at a breach of one mean piece
	heat      float64      // the temperature
	luck      [256]float64 // quantiles of the exponential distribution
	best      assignment   // nil until one is within bounds
	bestSaved int64
	group     []int // scratch
}

func newSearch(s *state, seed uint64) *search {
	a := &search{state: s, random: rand.NewPCG(seed, 0), fine: make([]float64, len(s.Nodes))}
	a.steepness = 1 / float64(s.meanPiece)
	for i := range a.luck {
		a.luck[i] = -math.Log((float64(i) + 0.5) / float64(len(a.luck)))
	}
	return a
}

// keep remembers the assignment if it is the best so far.
func (a *search) keep() {
	if a.excess == 0 && (a.best == nil || a.saved > a.bestSaved) {
		a.best, a.bestSaved = append(a.best[:0], a.at...), a.saved
		a.work += int64(len(a.at) / 8)
	}
}

// weights returns the typical weight of a piece's heaviest pair, and the lightest weight of all.
func (a *search) weights() (typical, lightest float64) {
	lightest = math.MaxInt64
	if a.home != nil {
		lightest = stayBonus
	}
	for t := range a.Tables {
		var heaviest float64
		for _, l := range slices.Concat(a.links[t], a.matches[t]) {
			heaviest, lightest = max(heaviest, float64(l.weight)), min(lightest, float64(l.weight))
		}
		typical += heaviest * float64(a.Tables[t].pieces()) / float64(len(a.at))
	}
	typical = max(typical, stayBonus)
	return typical, min(lightest, typical)
}

// anneal cools from one temperature to another over the given work. While lenient, fines fall as well as rise.
func (a *search) anneal(ctx context.Context, from, to float64, work int64, lenient bool) {
	begin, rounds := a.work, min(work/1000+1, 2000)
	for round := int64(0); round < rounds && ctx.Err() == nil; round++ {
		progress := float64(round) / float64(rounds)
		a.heat = from * math.Pow(to/from, progress)
		for end := begin + work*(round+1)/rounds; a.work < end; {
			a.step()
		}
		for node, l := range a.loads {
			if a.breach(int32(node), l) > 0 {
				a.fine[node] = min(a.fine[node]*(1+fineRise), a.baseFine*1e18)
			} else if lenient {
				a.fine[node] = max(a.fine[node]/(1+fineFall*(1-progress)), a.baseFine/1000)
			}
		}
	}
}

// resetFines prices a piece too many on any node at the given weight.
func (a *search) resetFines(weight float64) {
	a.baseFine = weight / float64(a.meanPiece)
	for node := range a.fine {
		a.fine[node] = a.baseFine
	}
}

// step proposes one change at random, and makes it if it gains or luck covers its loss.
func (a *search) step() {
	a.work += 15
	r := a.random.Uint64()
	pick := func(bits uint64, n int) int { return int(bits & (1<<24 - 1) * uint64(n) >> 24) }
	u, v, kind := pick(r, len(a.at)), pick(r>>24, len(a.at)), uint8(r>>48)
	allowance := a.heat * a.luck[r>>56]
	from, to := a.at[u], a.at[v]
	matches := a.matches[a.table[u]]
	switch {
	case kind >= 32 && kind < 64 && len(matches) > 0:
		to, v = a.at[a.matching(u, matches[pick(r>>24, len(matches))].table)], nowhere
	case kind < 16:
		to, v = int32(pick(r>>24, len(a.loads))), nowhere
	case kind < 64:
		v = nowhere
	}
	switch {
	case from == to:
	case kind%4 == 1 && len(matches) > 0:
		a.tryGroup(a.withMatches(a.withMatches(a.group[:0], u), v), from, to, allowance)
	case kind == 0 && pick(a.random.Uint64(), len(a.at)) < 32: // rare in large problems, where it is dear
		a.tryExchange(from, to, allowance)
	default:
		a.trySwap(u, v, to, allowance)
	}
}

// trySwap moves piece u to a node, and piece v, unless it is nowhere, the other way.
func (a *search) trySwap(u, v int, to int32, allowance float64) {
	from := a.at[u]
	gain, shift := a.gain(u, to)-a.gain(u, from), a.load(u)
	if v != nowhere {
		gain += a.gain(v, from) - a.gain(v, to) - 2*a.between(u, v)
		shift = shift.minus(a.load(v))
	}
	if float64(gain)-a.fines(from, to, shift) <= -allowance {
		return
	}
	a.move(u, to)
	if v != nowhere {
		a.move(v, from)
	}
	a.keep()
}

// fines returns how the fines change when a load shifts between two nodes.
func (a *search) fines(from, to int32, shift load) float64 {
	f, t := a.loads[from], a.loads[to]
	return a.fined(from, f.minus(shift)) - a.fined(from, f) + a.fined(to, t.plus(shift)) - a.fined(to, t)
}

// fined returns a node's fine at a load. It grows faster than the breach, as does the pull of a crowded node.
func (a *search) fined(node int32, l load) float64 {
	breach := float64(a.breach(node, l))
	return a.fine[node] * breach * (1 + breach*a.steepness)
}

// withMatches appends piece u, unless it is nowhere, and the matching pieces that share its node.
func (a *search) withMatches(group []int, u int) []int {
	if u == nowhere {
		return group
	}
	group = append(group, u)
	for _, l := range a.matches[a.table[u]] {
		if v := a.matching(u, l.table); a.at[v] == a.at[u] {
			group = append(group, v)
		}
	}
	return group
}

// tryExchange lets two nodes trade all that they hold.
func (a *search) tryExchange(x, y int32, allowance float64) {
	group := a.group[:0]
	for u, node := range a.at {
		if node == x || node == y {
			group = append(group, u)
		}
	}
	a.work += int64(len(a.at))
	a.tryGroup(group, x, y, allowance)
}

// tryGroup moves each piece of a group from node x to node y, or from y to x.
func (a *search) tryGroup(group []int, x, y int32, allowance float64) {
	a.group = group
	flip := func() float64 {
		for _, u := range group {
			a.move(u, x+y-a.at[u])
		}
		return a.fined(x, a.loads[x]) + a.fined(y, a.loads[y])
	}
	saved, fines := a.saved, a.fined(x, a.loads[x])+a.fined(y, a.loads[y])
	if after := flip(); float64(a.saved-saved)-(after-fines) <= -allowance {
		flip()
	}
	a.keep()
}

// goHome saves moves at no cost: it lets a node trade places with the one where some of its pieces started, and
// sends single pieces back, for as long as that helps and the work lasts.
func (a *search) goHome(work int64) {
	for end, before := a.work+work, int64(-1); a.saved > before; {
		before = a.saved
		tried := map[[2]int32]bool{}
		for u, home := range a.home {
			if pair := [2]int32{a.at[u], home}; home != nowhere && a.at[u] != home && !tried[pair] && a.work < end {
				tried[pair] = true
				a.tryExchange(a.at[u], home, 0)
			}
		}
		for u, home := range a.home {
			for v := nowhere; v < len(a.at) && home != nowhere && a.at[u] != home && a.work < end; v++ {
				if a.work += 2; v == nowhere || a.at[v] == home {
					a.trySwap(u, v, home, 0)
				}
			}
		}
	}
}
