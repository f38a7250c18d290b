package place

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// NoRoomError says that the tables do not fit on the nodes.
type NoRoomError struct {
	// Missing is the capacity that is lacking, in the problem's unit.
	Missing float64
	message string
}

func (e *NoRoomError) Error() string { return e.message }

func (m *model) noRoom(missing int64, format string, args ...any) *NoRoomError {
	e := &NoRoomError{message: fmt.Sprintf(format, args...)}
	e.Missing, _ = strconv.ParseFloat(m.amount(missing), 64) // without the noise of rounding
	return e
}

// amount writes a size in the problem's unit.
func (m *model) amount(size int64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(float64(size)*m.unit, 'g', 9, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// checkRoom refuses what no packing can hold.
func (m *model) checkRoom() error {
	if need, room := sum(m.size), sum(m.capacity); need > room {
		return m.noRoom(need-room, "the tables take %s but the nodes hold %s: %s is missing; add nodes or capacity",
			m.amount(need), m.amount(room), m.amount(need-room))
	}
	size, room := slices.Max(m.size), slices.Max(m.capacity)
	if size > room {
		return m.noRoom(size-room, "a piece of table %q takes %s but the largest node holds %s: %s is missing; cut the table into more pieces",
			m.Tables[m.table[slices.Index(m.size, size)]].Name, m.amount(size), m.amount(room), m.amount(size-room))
	}
	return nil
}

// descending returns the indexes of values, the largest value first.
func descending(values []int64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order
}

// tightest returns the node with the least room that has at least need, or nowhere.
func tightest(room []int64, need int64) int32 {
	best := int32(nowhere)
	for node, r := range room {
		if r >= need && (best == nowhere || r < room[best]) {
			best = int32(node)
		}
	}
	return best
}

// pack fits the pieces on the nodes with no regard to correlation: the largest first, each where it fits best, going
// back on earlier choices for a bounded time. It returns nil if it finds no way.
func (m *model) pack() assignment {
	const patience = 20_000_000 // nodes looked at
	order, room := descending(m.size), slices.Clone(m.capacity)
	at := slices.Repeat(assignment{nowhere}, len(order))
	for i, work := 0, -len(order)*len(room); i < len(order); work += len(room) {
		if i < 0 || work > patience {
			return nil
		}
		u := order[i]
		need := m.size[u]
		if tried := at[u]; tried != nowhere { // nodes with the same room as that one would fail as it did
			room[tried] += m.size[u]
			need = room[tried] + 1
		}
		if at[u] = tightest(room, need); at[u] == nowhere {
			i--
			continue
		}
		room[at[u]] -= m.size[u]
		i++
	}
	return at
}

// leftOver is the error for pieces that would fit if they could be cut.
func (m *model) leftOver() error {
	var left int64
	room := slices.Clone(m.capacity)
	for _, u := range descending(m.size) {
		if node := tightest(room, m.size[u]); node != nowhere {
			room[node] -= m.size[u]
		} else {
			left += m.size[u]
		}
	}
	return m.noRoom(left, "no way was found to fit the pieces into the nodes: room for %s is missing; cut the tables into more pieces or add a node", m.amount(left))
}

// deal hands the pieces out in rounds, the largest first and to the emptiest node, which evens out both the nodes'
// sizes and their numbers of pieces. It returns nil if a piece finds no room.
func (m *model) deal() assignment {
	at, loads := make(assignment, len(m.size)), make([]load, len(m.Nodes))
	for _, u := range descending(m.size) {
		best := nowhere
		for node, l := range loads {
			if l.size+m.size[u] <= m.capacity[node] &&
				(best == nowhere || cmp.Or(cmp.Compare(l.pieces, loads[best].pieces), cmp.Compare(l.size, loads[best].size)) < 0) {
				best = node
			}
		}
		if best == nowhere {
			return nil
		}
		at[u], loads[best] = int32(best), loads[best].plus(m.load(u))
	}
	return at
}
