package fold

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/schema"
)

// DigestTable is the target table that has a line for each Run.
const DigestTable = "rowfold_digests"

// A run ends before a row whose key has a hash that runRows divides, or once it has runBytes. So the
// same rows give the same runs, and a change moves few boundaries. No run starts at a long key.
const (
	runRows  = 64
	runBytes = 1 << 20
	longKey  = 1 << 10
)

// Run is a short stretch of one family, by which a sync finds what has changed. Runs leave no key out,
// and none reaches beyond its range.
type Run struct {
	Family *Family
	Keys   store.KeyRange
	Digest row.Digest // of the entries' PlacedHash
}

// RunSink is a Sink that is also told where runs end.
type RunSink interface {
	Sink
	// EndRun follows the last entry of a run, and comes before the family's next. It must not keep the keys.
	EndRun(r Run) error
}

// Cutter cuts the entries of one range into runs.
type Cutter struct {
	out  RunSink
	stop []byte
	open []openRun // by family
}

type openRun struct {
	Run
	row   []byte
	bytes int
}

// NewCutter returns a Cutter for a range of a table, which passes entries and runs on to out.
func NewCutter(t *Table, keys store.KeyRange, out RunSink) *Cutter {
	c := &Cutter{out: out, stop: keys.Stop}
	for _, f := range t.Families {
		c.open = append(c.open, openRun{Run: Run{Family: f, Keys: store.KeyRange{Start: bytes.Clone(keys.Start)}}})
	}
	return c
}

// Add takes the next entry.
func (c *Cutter) Add(e *Entry) error {
	r := &c.open[e.Member.Family.Number]
	if !bytes.Equal(e.Row, r.row) {
		r.row = append(r.row[:0], e.Row...)
		if (r.bytes >= runBytes || xxh3.Hash(e.Row)%runRows == 0) && len(e.Row) < longKey && !bytes.Equal(e.Row, r.Keys.Start) {
			r.Keys.Stop = e.Row
			if err := c.out.EndRun(r.Run); err != nil {
				return err
			}
			r.Keys.Start, r.Digest, r.bytes = append(r.Keys.Start[:0], e.Row...), row.Digest{}, 0
		}
	}
	r.Digest.Add(e.PlacedHash())
	r.bytes += len(e.Values)
	return c.out.Add(e)
}

// Finish ends each family's last run.
func (c *Cutter) Finish() error {
	for _, r := range c.open {
		r.Keys.Stop = c.stop
		if err := c.out.EndRun(r.Run); err != nil {
			return err
		}
	}
	return nil
}

func (c compiler) digests() {
	t := &schema.Table{Name: DigestTable, Columns: []schema.Column{{Name: "digest", Type: schema.Type{Kind: schema.Text}}}}
	c.Digests = &Member{Source: t, Columns: t.Columns, cells: t.ColumnNames()}
	c.addTable(DigestTable, Digests).add(c.Digests, "d")
}

// linePrefix begins the row keys of the lines of a family's runs.
func (f *Family) linePrefix() []byte {
	return fmt.Appendf(nil, "%s%c%s%[2]c", f.Members[0].Table.Name, row.Separator, f.Name)
}

// Line returns the entry of the digest table that stands for a run.
func (l *Layout) Line(r Run) *Entry {
	sum, _ := r.Digest.Sum.MarshalText() // it cannot fail
	values := row.Of(fmt.Appendf(nil, "%d %s", r.Digest.Count, sum))
	return &Entry{Member: l.Digests, Row: append(r.Family.linePrefix(), r.Keys.Start...), Values: values, Hash: values.Hash()}
}

// Lines returns the keys in the digest table of the runs that start in a range of a family.
func (f *Family) Lines(keys store.KeyRange) store.KeyRange {
	lines := store.KeyRange{Start: append(f.linePrefix(), keys.Start...), Stop: append(f.linePrefix(), keys.Stop...)}
	if len(keys.Stop) == 0 {
		lines.Stop[len(lines.Stop)-1]++
	}
	return lines
}

// RunOf returns the run that a line stands for, without its Stop. A line that is not sound gives a
// digest that no rows have.
func (f *Family) RunOf(line *Entry) Run {
	r := Run{Family: f, Keys: store.KeyRange{Start: bytes.Clone(line.Row[len(f.linePrefix()):])}}
	value, _ := line.Values.Cut()
	count, sum, _ := bytes.Cut(value, []byte(" "))
	var err error
	if r.Digest.Count, err = strconv.ParseInt(string(count), 10, 64); err != nil || r.Digest.Sum.UnmarshalText(sum) != nil {
		r.Digest.Count = -1
	}
	return r
}
