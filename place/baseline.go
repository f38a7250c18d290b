package place

import (
	"math/rand/v2"
	"slices"
)

// The baselines do not plan ahead, so they can run out of room where Solve does not. A piece then overfills a node.

// random puts each piece on any node that has room for it.
func (m *model) random(r *rand.Rand) assignment {
	at, room := make(assignment, len(m.size)), slices.Clone(m.capacity)
	for _, u := range r.Perm(len(at)) {
		node := r.IntN(len(room))
		for tries := 0; tries < 8*len(room) && room[node] < m.size[u]; tries++ {
			node = r.IntN(len(room))
		}
		at[u] = int32(node)
		room[node] -= m.size[u]
	}
	return at
}

// randomScore is the mean score of several random placements.
func (m *model) randomScore(seed uint64) (mean Score) {
	const draws = 16
	r := rand.New(rand.NewPCG(seed, 1))
	for range draws {
		s := m.score(m.random(r))
		mean.Cost += s.Cost / draws
		mean.Locality += s.Locality / draws
	}
	return mean
}

// roundRobin gives each piece in turn to the next node that has room for it.
func (m *model) roundRobin() assignment {
	at, room, node := make(assignment, len(m.size)), slices.Clone(m.capacity), 0
	for u, size := range m.size {
		for tries := 0; tries < len(room) && room[node] < size; tries++ {
			node = (node + 1) % len(room)
		}
		at[u] = int32(node)
		room[node] -= size
		node = (node + 1) % len(room)
	}
	return at
}
