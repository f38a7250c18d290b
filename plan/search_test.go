package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// randomDatabase draws tables that refer to earlier ones, and a log that reads along those references and writes.
func randomDatabase(seed uint64, tables, patterns int) (*schema.Schema, *workload.Workload) {
	rng := rand.New(rand.NewPCG(seed, 1))
	number, text := schema.Type{Kind: schema.Int, Digits: 10}, schema.Type{Kind: schema.Text}
	s := &schema.Schema{Engine: schema.SQLite}
	for i := range tables {
		t := &schema.Table{Name: fmt.Sprintf("t%03d", i), Key: []string{"id"}, Rows: int64(math.Pow(10, 2+4*rng.Float64()))}
		t.Bytes, t.Columns = t.Rows*int64(40+rng.IntN(200)), []schema.Column{{Name: "id", Type: number}, {Name: "a", Type: text}, {Name: "b", Type: text}}
		for n := range min(i, 1+rng.IntN(2)) {
			column := fmt.Sprint("ref", n)
			t.Columns = append(t.Columns, schema.Column{Name: column, Type: number})
			t.ForeignKeys = append(t.ForeignKeys, schema.ForeignKey{Columns: []string{column}, References: s.Tables[rng.IntN(i)].Name, Referenced: t.Key})
		}
		s.Tables = append(s.Tables, t)
	}
	w := &workload.Workload{}
	pick := func() []string { return []string{[]string{"a", "b"}[rng.IntN(2)]} }
	for n := range patterns {
		t := s.Tables[rng.IntN(tables)]
		p := workload.Pattern{Text: fmt.Sprint("pattern ", n), Count: int64(1 + rng.IntN(100)), Uses: []workload.Use{{Table: t.Name, Read: pick()}}}
		if rng.IntN(4) == 0 {
			p.Uses[0] = workload.Use{Table: t.Name, Write: workload.Update, Written: pick()}
		}
		for len(t.ForeignKeys) > 0 && p.Uses[0].Write == "" && len(p.Uses) < 4 && rng.IntN(3) > 0 {
			k, last := t.ForeignKeys[rng.IntN(len(t.ForeignKeys))], len(p.Uses)-1
			t, p.Uses[last].Read = s.Table(k.References), union(p.Uses[last].Read, k.Columns)
			p.Uses = append(p.Uses, workload.Use{Table: t.Name, Read: union(pick(), t.Key)})
			p.Joins = append(p.Joins, workload.Join{Left: last, Right: last + 1, LeftColumns: k.Columns, RightColumns: t.Key})
		}
		u, column := &p.Uses[rng.IntN(len(p.Uses))], []string{"id", "id", "a"}[rng.IntN(3)]
		u.Equal, u.Read = []workload.Binding{{Column: column, Param: 1, Values: 1}}, union(u.Read, []string{column})
		w.Patterns = append(w.Patterns, p)
	}
	return s, w
}

func searchOf(t *testing.T, s *schema.Schema, w *workload.Workload) *search {
	t.Helper()
	found, err := newSearch(s, byKeys(s), Options{Workload: w})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestTheSearchEqualsEnumeration(t *testing.T) {
	compared, local := 0, 0
	for seed := range uint64(150) {
		s, w := randomDatabase(seed, 3+int(seed%3), 4)
		all := searchOf(t, s, w)
		if all.enumerationWork(all.choices) > 2*searchBudget {
			continue
		}
		all.enumerate(all.choices)
		found, improved := searchOf(t, s, w), searchOf(t, s, w)
		found.run()
		improved.improve(improved.choices, searchBudget)
		if compared++; found.cost() != all.cost() || improved.cost() < all.cost() {
			t.Errorf("seed %d: the search finds %d, local search %d, and enumeration %d", seed, found.cost(), improved.cost(), all.cost())
		}
		if improved.cost() == all.cost() {
			local++
		}
	}
	t.Logf("local search alone is optimal on %d of %d schemas", local, compared)
	if compared < 100 || local < compared*9/10 {
		t.Fail()
	}
}

// The search prices its tables as they change; the model prices the plan that comes of it.
func TestTheSearchAndTheModelAgree(t *testing.T) {
	for seed := range uint64(20) {
		s, w := randomDatabase(seed, 12, 30)
		found := searchOf(t, s, w)
		before := found.cost()
		found.run()
		p := found.result(byKeys(s))
		if err := p.Bind(s); err != nil || found.cost() > before {
			t.Fatalf("seed %d: from %d to %d: %v", seed, before, found.cost(), err)
		}
		model := NewModel(p, s)
		for n, q := range found.queries {
			price, _ := new(router).priceOf(model.compile(q.Pattern))
			if want := units(price.total() * float64(q.Count) * found.perStatement); math.Abs(float64(found.prices[n]-want)) > 1 {
				t.Errorf("seed %d, %s: the search has %d, and the model %d", seed, q.Text, found.prices[n], want)
			}
			if x := model.Explain(q.Pattern); float64(x.Requests) != price.requests {
				t.Errorf("seed %d, %s: Explain has %d requests, and the model %v", seed, q.Text, x.Requests, price.requests)
			}
		}
	}
}

func BenchmarkPropose300Tables(b *testing.B) {
	s, w := randomDatabase(1, 300, 1000)
	for b.Loop() {
		if _, err := Propose(s, Options{Workload: w}); err != nil {
			b.Fatal(err)
		}
	}
}
