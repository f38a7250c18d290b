package delta

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/store"
)

// stretches are in order and apart.
type stretches []store.Stretch

func stretchOf(f *fold.Family, keys store.KeyRange) store.Stretch {
	return store.Stretch{Table: f.Members[0].Table.Name, Family: f.Name, Keys: keys}
}

func byFamily(a, b store.Stretch) int {
	return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Family, b.Family))
}

// index sorts stretches, and joins those that touch.
func index(list []store.Stretch) stretches {
	list = slices.SortedFunc(slices.Values(list), func(a, b store.Stretch) int {
		return cmp.Or(byFamily(a, b), bytes.Compare(a.Keys.Start, b.Keys.Start))
	})
	var joined stretches
	for _, s := range list {
		if n := len(joined) - 1; n < 0 || byFamily(joined[n], s) != 0 || !joined[n].Keys.After(s.Keys.Start) && !bytes.Equal(joined[n].Keys.Stop, s.Keys.Start) {
			joined = append(joined, s)
		} else if stop := &joined[n].Keys.Stop; len(*stop) > 0 && s.Keys.After(*stop) {
			*stop = s.Keys.Stop
		}
	}
	return joined
}

// overlap reports whether any stretch has a key in common with a range of a family.
func (all stretches) overlap(f *fold.Family, keys store.KeyRange) bool {
	return all.overlaps(stretchOf(f, keys))
}

func (all stretches) overlaps(s store.Stretch) bool {
	i := sort.Search(len(all), func(i int) bool {
		order := byFamily(all[i], s)
		return order > 0 || order == 0 && all[i].Keys.After(s.Keys.Start)
	})
	return i < len(all) && byFamily(all[i], s) == 0 && all[i].Keys.Overlaps(s.Keys)
}
