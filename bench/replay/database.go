package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// database is the source, with a scratch database beside it.
type database struct {
	conn    *sql.Conn
	schema  *schema.Schema
	scratch string
}

func (db database) exec(statement string, args ...any) {
	must(db.conn.ExecContext(context.Background(), statement, args...))
}

func (db database) query(statement string) (all [][]string) {
	rows := must(db.conn.QueryContext(context.Background(), statement))
	defer rows.Close()
	for rows.Next() {
		values := make([]any, len(must(rows.Columns())))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		must(0, rows.Scan(values...))
		var texts []string
		for _, v := range values {
			text, _ := v.(*sql.NullString)
			texts = append(texts, map[bool]string{true: text.String, false: "NULL"}[text.Valid])
		}
		all = append(all, texts)
	}
	return must(all, rows.Err())
}

// draw returns up to n copies of a statement. If it joins, they are those with an answer, if any has one:
// a step that finds nothing would spare the next its request.
func (db database) draw(text string, p *workload.Pattern, n int) []statement {
	all := db.candidates(text, p, n)
	if len(p.Joins) == 0 {
		return all
	}
	var answered []statement
	for s := range within(all) {
		if len(db.query(s.sql)) > 0 {
			answered = append(answered, s)
		}
	}
	if answered == nil {
		return all
	}
	return answered
}

// candidates returns n copies of a statement, each with the values of random rows where it looks rows up.
func (db database) candidates(text string, p *workload.Pattern, n int) []statement {
	literal := regexp.MustCompile(`'[^']*'|\b\d+\b`)
	comparisons := regexp.MustCompile(`(\w+)\s*([<>]=?)\s*(\d+)`).FindAllStringSubmatch(text, -1)
	statements := make([]statement, n)
	for i := range statements {
		statements[i] = statement{Pattern: p, params: literal.FindAllString(text, -1), comparisons: comparisons}
	}
	drawn := map[string]int{} // the parameter of a use's column
	for at, u := range p.Uses {
		var columns []string
		for _, b := range u.Equal {
			columns, drawn[fmt.Sprint(at, b.Column)] = append(columns, b.Column), b.Param
		}
		if columns == nil {
			continue
		}
		rows := db.query(fmt.Sprintf("SELECT %s FROM %s ORDER BY RAND(1) LIMIT %d", strings.Join(columns, ", "), u.Table, n))
		for i, s := range statements {
			for c, b := range u.Equal {
				s.params[b.Param-1] = rows[i%len(rows)][c]
			}
		}
	}
	for i := range statements {
		s := &statements[i]
		for _, j := range p.Joins {
			for c := range j.LeftColumns {
				if a, b := drawn[fmt.Sprint(j.Left, j.LeftColumns[c])], drawn[fmt.Sprint(j.Right, j.RightColumns[c])]; a > 0 && b > 0 {
					s.params[a-1] = s.params[b-1]
				}
			}
		}
		next := 0
		s.sql = literal.ReplaceAllStringFunc(text, func(old string) string {
			value := s.params[next]
			if next++; old[0] == '\'' {
				return "'" + strings.Trim(value, "'") + "'"
			}
			return value
		})
	}
	return statements
}

// check fails unless a statement gives the same answer on some rows as on the source. It returns the answer's length.
func (db database) check(s statement, rows [][]record) int {
	answer := func() [][]string { return slices.SortedFunc(slices.Values(db.query(s.sql)), slices.Compare) }
	want := answer()
	db.exec("USE " + db.scratch)
	for _, name := range s.Tables() {
		t := db.schema.Table(name)
		merged := map[string][]any{} // a row may have been read twice, and a copy has only some columns
		for at, u := range s.Uses {
			for i := 0; u.Table == name && i < len(rows[at]); i++ {
				key := rows[at][i].pick(t.Indexes(t.Key))
				if merged[key] == nil {
					merged[key] = make([]any, len(t.Columns))
				}
				for c, v := range rows[at][i][:len(t.Columns)] {
					if v != nil {
						merged[key][c] = v
					}
				}
			}
		}
		db.exec(fmt.Sprintf("CREATE OR REPLACE TEMPORARY TABLE %s ENGINE=Aria SELECT t.* FROM (SELECT 1) x LEFT JOIN %s.%[1]s t ON 0 LIMIT 0", name, db.schema.Name))
		for some := range slices.Chunk(slices.Collect(maps.Values(merged)), 1000) {
			values := strings.Repeat(",("+strings.Repeat(",?", len(t.Columns))[1:]+")", len(some))[1:]
			db.exec("INSERT INTO "+name+" VALUES "+values, slices.Concat(some...)...)
		}
	}
	if got := answer(); !slices.EqualFunc(got, want, slices.Equal) {
		log.Fatalf("%s\nHBase's rows give %.300s\nthe database gives %.300s", s.sql, fmt.Sprint(got), fmt.Sprint(want))
	}
	db.exec("USE " + db.schema.Name)
	return len(want)
}
