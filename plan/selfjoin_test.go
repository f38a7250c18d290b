package plan_test

import (
	"testing"

	"github.com/rowfold/rowfold/internal/analyze"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
)

func TestASelfJoinReadsItsRangeOnce(t *testing.T) {
	number := schema.Type{Kind: schema.Int, Digits: 10}
	s := &schema.Schema{Engine: schema.MySQL, Tables: []*schema.Table{{
		Name: "sale", Key: []string{"shop", "id"}, Rows: 10_000, Bytes: 300_000,
		Columns: []schema.Column{{Name: "shop", Type: number}, {Name: "id", Type: number}, {Name: "buyer", Type: number}},
	}}}
	p, err := plan.Propose(s, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for sql, steps := range map[string]int{
		"select a.id, b.id from sale a join sale b on a.shop = b.shop and a.buyer = b.buyer where a.shop = 1": 1,
		"select a.id, b.id from sale a join sale b on a.buyer = b.buyer where a.shop = 1 and b.shop = 2":      2,
	} {
		pattern, err := analyze.Statement(sql, s)
		if err != nil {
			t.Fatal(err)
		}
		if x := plan.NewModel(p, s).Explain(pattern); len(x.Steps) != steps {
			t.Errorf("%s takes the steps %+v", sql, x.Steps)
		}
	}
}
