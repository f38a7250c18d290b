package plan_test

import (
	"fmt"
	"log"

	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

func ExamplePropose() {
	number, id := schema.Type{Kind: schema.Int, Digits: 10}, []string{"id"}
	s := &schema.Schema{Tables: []*schema.Table{
		{Name: "exam", Key: id, Rows: 9000, Columns: []schema.Column{{Name: "id", Type: number}, {Name: "school_id", Type: number}},
			ForeignKeys: []schema.ForeignKey{{Columns: []string{"school_id"}, References: "school", Referenced: id}}},
		{Name: "school", Key: id, Rows: 2000, Columns: []schema.Column{{Name: "id", Type: number}}},
	}}
	p, err := plan.Propose(s, plan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	exam := p.Tables[0].Children[0]
	fmt.Println(exam.Table, "folds as", exam.Fold, "because", exam.Reason)

	byID := workload.Use{Table: "exam", Read: []string{"id", "school_id"}, Equal: []workload.Binding{{Column: "id", Param: 1, Values: 1}}}
	for _, step := range plan.NewModel(p, s).Explain(&workload.Pattern{Uses: []workload.Use{byID}}).Steps {
		fmt.Println(step.Op, step.Target)
	}
	// Output:
	// exam folds as columns because nothing refers to it (4.5 rows to a parent)
	// get exam_by_id
	// get school
}
