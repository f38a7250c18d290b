package place

import (
	"math"
	"slices"
)

// load is what a node holds, or a change to that.
type load struct{ size, pieces int64 }

func (m *model) load(u int) load { return load{m.size[u], 1} }

func (l load) plus(o load) load  { return load{l.size + o.size, l.pieces + o.pieces} }
func (l load) minus(o load) load { return load{l.size - o.size, l.pieces - o.pieces} }

// bounds is the loads that a node may have.
type bounds struct{ least, most load }

// stayBonus is what a piece earns on the node where it started: far below any weight that matters, and far above
// the rounding of weights.
const stayBonus = 1 << (precision - 36)

// state is an assignment under search, with the sums that price a move in constant time. It may break the bounds.
type state struct {
	*model
	bounds    []bounds   // by node
	home      assignment // where the pieces started, or nil
	meanPiece int64      // the size that one piece too many or too few counts as
	even      bool

	at     assignment
	loads  []load  // by node
	pull   []int64 // nodes × tables: what a piece of the table saves on the node, matching pieces aside
	saved  int64   // the objective: the weights of all pairs that share a node, and the stay bonuses
	excess int64   // by how much the nodes break their bounds
	work   int64   // steps taken, each about a nanosecond
}

func newState(m *model, home assignment) *state {
	s := &state{
		model: m, home: home, meanPiece: sum(m.size)/int64(len(m.size)) + 1,
		at: make(assignment, len(m.size)), loads: make([]load, len(m.Nodes)), pull: make([]int64, len(m.Nodes)*len(m.Tables)),
	}
	for _, capacity := range m.capacity {
		s.bounds = append(s.bounds, bounds{most: load{capacity, math.MaxInt32}})
	}
	s.empty()
	return s
}

// empty takes all pieces off their nodes.
func (s *state) empty() {
	clear(s.loads)
	clear(s.pull)
	s.saved, s.excess = 0, 0
	for u := range s.at {
		s.at[u] = nowhere
	}
	for node := range s.loads {
		s.excess += s.breach(int32(node), load{})
	}
}

// keepEven narrows the bounds to a tenth around the mean load, or to the loads of the present assignment where those
// lie further out, so that the bounds can be met.
func (s *state) keepEven(slack int64) {
	nodes := int64(len(s.Nodes))
	size, pieces := sum(s.size)/nodes, int64(len(s.size))
	s.even = true
	slack = max(slack, size/10)
	even := bounds{load{size - slack, 9 * pieces / (10 * nodes)}, load{size + slack, (11*pieces + 10*nodes - 1) / (10 * nodes)}}
	for _, l := range s.loads {
		even.least = load{min(even.least.size, l.size), min(even.least.pieces, l.pieces)}
		even.most = load{max(even.most.size, l.size), max(even.most.pieces, l.pieces)}
	}
	for node, capacity := range s.capacity {
		s.bounds[node] = bounds{even.least, load{min(even.most.size, capacity), even.most.pieces}}
	}
}

// breach returns by how much a load breaks a node's bounds.
func (s *state) breach(node int32, l load) int64 {
	b := &s.bounds[node]
	return max(l.size-b.most.size, b.least.size-l.size, 0) + s.meanPiece*max(l.pieces-b.most.pieces, b.least.pieces-l.pieces, 0)
}

// gain returns what piece u saves on a node, with all other pieces where they are.
func (s *state) gain(u int, node int32) int64 {
	gain := s.pull[int(node)*len(s.Tables)+int(s.table[u])] + s.matchGain(u, node)
	if s.home != nil && s.home[u] == node {
		gain += stayBonus
	}
	return gain
}

// matchGain is the part of the gain that comes from matching pieces.
func (s *state) matchGain(u int, node int32) (gain int64) {
	for _, l := range s.matches[s.table[u]] {
		if s.work += 2; s.at[s.matching(u, l.table)] == node {
			gain += l.weight
		}
	}
	return gain
}

// move puts piece u on a node.
func (s *state) move(u int, to int32) {
	if from := s.at[u]; from != nowhere {
		s.account(u, from, -1)
	}
	s.at[u] = to
	s.account(u, to, 1)
}

// account adds piece u to a node's sums, or with sign -1 takes it out.
func (s *state) account(u int, node int32, sign int64) {
	s.saved += sign * s.gain(u, node)
	after := s.loads[node].plus(load{sign * s.size[u], sign})
	s.excess += s.breach(node, after) - s.breach(node, s.loads[node])
	s.loads[node] = after

	tables, links := len(s.Tables), s.links[s.table[u]]
	pull := s.pull[int(node)*tables:][:tables]
	for _, l := range links {
		pull[l.table] += sign * l.weight
	}
	s.work += int64(20 + len(links))
}

// set moves the pieces to where at has them, except those that it has nowhere.
func (s *state) set(at assignment) {
	for u, node := range at {
		if node != s.at[u] && node != nowhere {
			s.move(u, node)
		}
	}
}

// fill places the pieces that are nowhere. It fills one node after another, the largest first, always with the piece
// that saves most for its size. Pieces that fit nowhere go where there is most room.
func (s *state) fill() {
	next := slices.Clone(s.first) // by table: no piece before this one is nowhere
	left := sum(s.size)
	for i, node := range descending(s.capacity) {
		share := left / int64(len(s.Nodes)-i) // under even loads, only matching pieces go beyond it
		for {
			best, bestRate := nowhere, -1.0
			for t := range s.Tables {
				for next[t] < s.first[t+1] && s.at[next[t]] != nowhere {
					next[t]++
				}
				u, most := next[t], s.bounds[node].most
				if u == s.first[t+1] || s.loads[node].size+s.size[u] > most.size || s.loads[node].pieces == most.pieces {
					continue
				}
				if s.even && s.loads[node].size >= share && s.matchGain(u, int32(node)) == 0 {
					continue
				}
				if rate := float64(s.gain(u, int32(node))) / float64(s.size[u]+1); rate > bestRate {
					best, bestRate = u, rate
				}
			}
			if best == nowhere {
				break
			}
			s.move(best, int32(node))
		}
		left -= s.loads[node].size
	}
	for u, node := range s.at {
		if node == nowhere {
			s.move(u, s.roomiest())
		}
	}
}

func (s *state) roomiest() (best int32) {
	for node, l := range s.loads {
		if s.bounds[node].most.size-l.size > s.bounds[best].most.size-s.loads[best].size {
			best = int32(node)
		}
	}
	return best
}
