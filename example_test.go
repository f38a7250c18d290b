package rowfold_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rowfold/rowfold"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	summary, err := rowfold.Migrate(ctx, rowfold.MigrateOptions{
		PlanOptions: rowfold.PlanOptions{Source: "examples/school.sql"},
		Target:      filepath.Join(dir, "school.rowfold"),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(summary.Rows, "rows, verified:", summary.Verified)

	target, err := rowfold.Open(ctx, summary.Target)
	if err != nil {
		log.Panic(err)
	}
	defer target.Close()
	for school, err := range target.Get("school", "78").Records(ctx) {
		if err != nil {
			log.Panic(err)
		}
		name, _ := school.Value("name")
		for _, exam := range school.Children["exam"] {
			passed, _ := exam.Value("passed")
			fmt.Println(name, passed)
		}
	}
	// Output:
	// 10 rows, verified: true
	// Hillside School 35
	// Hillside School 41
}
