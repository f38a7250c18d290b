package place

import (
	"fmt"
	"math"
	"slices"
)

// precision is the bits to which sizes and weights are scaled. The search adds integers, so its sums never drift.
const precision = 50

// model is a valid problem with everything numbered, and with amounts as integers.
type model struct {
	*Problem
	tables, nodes names
	first         []int   // by table: its first piece; one more entry ends the last
	table         []int32 // by piece
	size          []int64 // by piece
	capacity      []int64 // by node
	unit          float64 // of size and capacity, in the problem's unit

	weight  []int64  // tables × tables: what a pair of their pieces saves by sharing a node
	splits  []int32  // by table: equal for tables that join only in matching pieces
	links   [][]link // by table: correlated tables, whose every piece counts
	matches [][]link // by table: correlated tables, whose matching piece counts
}

type link struct {
	table  int32
	weight int64
}

// assignment is the node of each piece.
type assignment []int32

const nowhere = -1

func newModel(p *Problem) (*model, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	m := &model{Problem: p, tables: names{}, nodes: names{}, first: []int{0}}
	var sizes []float64
	splits := names{}
	for i, t := range p.Tables {
		m.tables[t.Name] = i
		sizes = append(sizes, t.PieceSizes()...)
		m.table = append(m.table, slices.Repeat([]int32{int32(i)}, t.pieces())...)
		m.first = append(m.first, len(sizes))
		if _, seen := splits[t.Splits]; !seen || t.Splits == "" {
			splits[t.Splits] = i
		}
		m.splits = append(m.splits, int32(splits[t.Splits]))
	}
	// Sizes round down and capacities up, so that 0.1 and 0.2 fit into 0.3.
	m.unit = unitFor(sum(sizes))
	for _, size := range sizes {
		m.size = append(m.size, int64(size/m.unit))
	}
	for i, n := range p.Nodes {
		m.nodes[n.Name] = i
		m.capacity = append(m.capacity, int64(min(n.Capacity/m.unit, 1<<precision))+1)
	}
	m.weigh()
	return m, nil
}

// unitFor returns the power of two in which total is just below 2^precision.
func unitFor(total float64) float64 {
	_, exponent := math.Frexp(total)
	return math.Ldexp(1, exponent-precision)
}

// join returns the tables of a pair, the data that their joins move at worst, and the number of pairs of pieces that
// share in it.
func (m *model) join(c Pair) (a, b int, data, pairs float64) {
	a, b = m.tables[c.A], m.tables[c.B]
	if pairs = float64(m.Tables[a].pieces()); m.splits[a] != m.splits[b] {
		pairs *= float64(m.Tables[b].pieces())
	}
	return a, b, c.Count * min(m.Tables[a].Size, m.Tables[b].Size), pairs
}

func (m *model) weigh() {
	n := len(m.Tables)
	m.weight, m.links, m.matches = make([]int64, n*n), make([][]link, n), make([][]link, n)
	var total float64
	for _, c := range m.Correlation {
		_, _, data, _ := m.join(c)
		total += data
	}
	unit := unitFor(total)
	for _, c := range m.Correlation {
		a, b, data, pairs := m.join(c)
		w := int64(math.Ceil(data / pairs / unit))
		if w == 0 {
			continue
		}
		m.weight[a*n+b], m.weight[b*n+a] = w, w
		lists := m.links
		if m.splits[a] == m.splits[b] {
			lists = m.matches
		}
		lists[a], lists[b] = append(lists[a], link{int32(b), w}), append(lists[b], link{int32(a), w})
	}
}

// matching returns the piece of another table that covers the same range as piece u.
func (m *model) matching(u int, table int32) int { return m.first[table] + u - m.first[m.table[u]] }

// between returns what two pieces save by sharing a node.
func (m *model) between(u, v int) int64 {
	a, b := m.table[u], m.table[v]
	if m.splits[a] == m.splits[b] && m.matching(u, b) != v {
		return 0
	}
	return m.weight[int(a)*len(m.Tables)+int(b)]
}

// score computes the cost from the problem's own numbers.
func (m *model) score(at assignment) Score {
	var cost, total float64
	held, counted := make([]int, len(m.Nodes)), nowhere // by node: the pieces that it holds of table counted
	for _, c := range m.Correlation {
		a, b, data, pairs := m.join(c)
		if a != counted {
			clear(held)
			for _, node := range at[m.first[a]:m.first[a+1]] {
				held[node]++
			}
			counted = a
		}
		together := 0
		for i, node := range at[m.first[b]:m.first[b+1]] {
			if m.splits[a] != m.splits[b] {
				together += held[node]
			} else if at[m.first[a]+i] == node {
				together++
			}
		}
		cost += data * (pairs - float64(together)) / pairs
		total += data
	}
	if total == 0 {
		return Score{Locality: 1}
	}
	return Score{Cost: cost, Locality: max(1-cost/total, 0)}
}

func (m *model) placement(at assignment) Placement {
	p := make(Placement, len(m.Tables))
	for u, node := range at {
		name := m.Tables[m.table[u]].Name
		p[name] = append(p[name], m.Nodes[node].Name)
	}
	return p
}

// assignment numbers a placement. Pieces that it leaves out, or puts on unknown nodes, are nowhere.
func (m *model) assignment(p Placement) assignment {
	at := slices.Repeat(assignment{nowhere}, len(m.size))
	for i, t := range m.Tables {
		for j, name := range p[t.Name] {
			if node, known := m.nodes[name]; known && j < t.pieces() {
				at[m.first[i]+j] = int32(node)
			}
		}
	}
	return at
}

// Evaluate scores a placement, whether or not it keeps to the capacities.
func Evaluate(p *Problem, placement Placement) (Score, error) {
	m, err := newModel(p)
	if err != nil {
		return Score{}, err
	}
	at := m.assignment(placement)
	if u := slices.Index(at, nowhere); u >= 0 {
		return Score{}, fmt.Errorf("piece %d of table %q is on none of the nodes", u-m.first[m.table[u]]+1, m.Tables[m.table[u]].Name)
	}
	return m.score(at), nil
}
