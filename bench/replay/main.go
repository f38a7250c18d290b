// Replay runs SELECT statements on HBase by the steps that explain gives, and prints as JSON what each one took.
//
//	replay MYSQL_DSN SCRATCH_DATABASE STATEMENTS DRAWS TARGET
//
// A statement stands on one line. The values that it looks rows up by are drawn from the database, the same for
// every target; a slow statement runs fewer of them. The rows that the steps return are put in the scratch database, where the statement must give
// the answer that it gives on the source; that check is not timed.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/rowfold/rowfold/internal/analyze"
	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/store/hbase"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/workload"
)

// result is one statement's means over the draws, but for Millis, which is their median.
type result struct {
	Text      string  `json:"text"`
	Joins     bool    `json:"joins"`
	Predicted int64   `json:"predicted"` // with each range in one reply, as is Counted
	Counted   float64 `json:"counted"`
	Requests  float64 `json:"requests"` // with the usual replies, as is Millis
	Millis    float64 `json:"millis"`
	Answers   float64 `json:"answers"` // rows
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 6 {
		log.Fatal("usage: replay MYSQL_DSN SCRATCH_DATABASE STATEMENTS DRAWS TARGET")
	}
	ctx, draws := context.Background(), must(strconv.Atoi(os.Args[4]))
	store := must(hbase.Open(ctx, os.Args[5], hbase.Options{}))
	manifest := must(store.Open(ctx)).Manifest()
	s, p := manifest.Schema, new(plan.Plan)
	must(0, json.Unmarshal(manifest.Plan, p))
	must(0, p.Bind(s))
	t := &target{ctx: ctx, client: store.Client(), names: store.Tables(manifest), layout: fold.New(s, p)}
	db := database{must(must(sql.Open("mysql", os.Args[1])).Conn(ctx)), s, os.Args[2]}
	model := plan.NewModel(p, s)

	var drawn [][]statement
	for line := range strings.Lines(string(must(os.ReadFile(os.Args[3])))) {
		if !strings.HasPrefix(strings.ToUpper(line), "SELECT") {
			continue
		}
		pattern := must(analyze.Statement(line, s))
		statements, steps := db.draw(line, pattern, draws), model.Explain(pattern).Steps
		for statement := range within(slices.Repeat(statements, 10)) { // the server compiles its read path
			t.run(statement, steps, false)
		}
		drawn = append(drawn, statements)
	}

	var results []result
	for _, statements := range drawn {
		pattern := statements[0].Pattern
		x := model.Explain(pattern)
		r := result{Text: pattern.Text, Joins: len(pattern.Uses) > 1, Predicted: x.Requests - x.Further}
		var millis []float64
		for statement := range within(statements) {
			_, counted := t.run(statement, x.Steps, true) // it also warms the caches
			start := time.Now()
			rows, requests := t.run(statement, x.Steps, false)
			millis = append(millis, time.Since(start).Seconds()*1000)
			r.Counted, r.Requests = r.Counted+counted, r.Requests+requests
			r.Answers += float64(db.check(statement, rows))
		}
		slices.Sort(millis)
		n := float64(len(millis))
		r.Counted, r.Requests, r.Answers, r.Millis = r.Counted/n, r.Requests/n, r.Answers/n, millis[len(millis)/2]
		results = append(results, r)
	}
	must(0, json.NewEncoder(os.Stdout).Encode(results))
}

// within yields three statements, and more for as long as they have taken under a quarter of a second.
func within(statements []statement) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		start := time.Now()
		for i, s := range statements {
			if i >= 3 && time.Since(start) > time.Second/4 || !yield(s) {
				return
			}
		}
	}
}

// statement is a pattern with its literals.
type statement struct {
	*workload.Pattern
	sql         string
	params      []string
	comparisons [][]string // column, operator and integer
}

// between returns the lowest and highest integer that the statement allows in a column.
func (s statement) between(column string) (low, high int) {
	for _, m := range s.comparisons {
		if m[1] != column {
			continue
		}
		n := must(strconv.Atoi(m[3])) + map[string]int{">": 1, "<": -1}[m[2]]
		if m[2][0] == '>' {
			low = n
		} else {
			high = n
		}
	}
	if high == 0 {
		log.Fatalf("%s has no upper bound in %s", column, s.sql)
	}
	return low, high
}
