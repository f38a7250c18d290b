package files

import (
	"bytes"
	"fmt"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/format/codec"
	"github.com/rowfold/rowfold/internal/row"
)

// maxNested is the most bytes of children under one parent. It leaves room for a format to spell them out.
const maxNested = codec.MaxRecord / 4

// nester makes records of a table's entries: a parent's values, and then a codec.List for each child
// table. Up to a chunk of parents may come ahead of their children.
type nester struct {
	table *fold.Table
	chunk int
	write func(*row.Batch) error
	// digest covers all rows, and for a child, which parent it is under.
	digest row.Digest

	parents, keys row.Batch
	hashes        []row.Hash
	next          int      // the first parent that is not written
	lists         [][]byte // of that parent
	begun         bool     // the children of these parents have begun to come
	records       row.Batch
}

// under ties a child's hash to its parent's.
func under(child, parent row.Hash) row.Hash { return child.Times(parent.Lo) }

// Add takes the next entry.
func (n *nester) Add(e *fold.Entry) error {
	if e.Member.IsChild() {
		return n.addChild(e)
	}
	n.digest.Add(e.Hash)
	if len(n.table.Members) == 1 {
		n.records.Data = append(n.records.Data, e.Values...)
		return n.endRecord()
	}
	if n.lists == nil {
		n.lists = make([][]byte, len(n.table.Members)-1)
	}
	if n.begun || n.parents.Len() == n.chunk {
		if err := n.endParents(); err != nil {
			return err
		}
	}
	n.parents.Add(e.Values)
	n.keys.Add(e.Row)
	n.hashes = append(n.hashes, e.Hash)
	return nil
}

func (n *nester) addChild(e *fold.Entry) error {
	for n.begun = true; n.next < n.keys.Len() && !bytes.Equal(n.keys.Row(n.next), e.Row); {
		if err := n.endParent(); err != nil {
			return err
		}
	}
	if n.next == n.keys.Len() {
		return fmt.Errorf("%s, row %s: it came apart from its parent", e.Member.Source.Name, e.Describe())
	}
	list := &n.lists[e.Member.Number-1]
	if *list = append(*list, e.Values...); len(*list) > maxNested {
		return fmt.Errorf("%s, row %s: its parent has more than the limit of %d MiB of such children; give %[1]s a table of its own with --plan",
			e.Member.Source.Name, e.Describe(), maxNested>>20)
	}
	n.digest.Add(under(e.Hash, n.hashes[n.next]))
	return nil
}

func (n *nester) endParent() error {
	data := append(n.records.Data, n.parents.Row(n.next)...)
	for i, list := range n.lists {
		data, n.lists[i] = append(row.AppendLength(data, len(list)), list...), list[:0]
	}
	n.records.Data, n.next = data, n.next+1
	return n.endRecord()
}

func (n *nester) endParents() error {
	for n.next < n.parents.Len() {
		if err := n.endParent(); err != nil {
			return err
		}
	}
	n.parents.Reset()
	n.keys.Reset()
	n.hashes, n.next, n.begun = n.hashes[:0], 0, false
	return nil
}

func (n *nester) endRecord() error {
	if n.records.EndRow(); !n.records.Full() {
		return nil
	}
	defer n.records.Reset()
	return n.write(&n.records)
}

// flush writes all that is left.
func (n *nester) flush() error {
	if err := n.endParents(); err != nil || n.records.Len() == 0 {
		return err
	}
	return n.write(&n.records)
}

// unnester is the inverse of a nester. Its entries have no keys.
type unnester struct {
	table  *fold.Table
	visit  func(*fold.Entry) error
	digest row.Digest
	entry  fold.Entry
}

func (u *unnester) record(record row.Row) error {
	parent, lists := record, row.Row(nil)
	if len(u.table.Members) > 1 {
		parent = record.First(len(u.table.Root().Columns))
		lists = record[len(parent):]
	}
	hash := parent.Hash()
	u.digest.Add(hash)
	u.entry.Member, u.entry.Values, u.entry.Hash = u.table.Root(), parent, hash
	err := u.visit(&u.entry)
	for _, m := range u.table.Members[1:] {
		var list row.Row
		for list, lists = lists.Cut(); len(list) > 0 && err == nil; {
			child := list.First(len(m.Columns))
			u.entry.Member, u.entry.Values, u.entry.Hash, list = m, child, child.Hash(), list[len(child):]
			u.digest.Add(under(u.entry.Hash, hash))
			err = u.visit(&u.entry)
		}
	}
	return err
}
