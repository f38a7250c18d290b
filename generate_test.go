package rowfold_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/plan"
)

// model is a random database, with the canonical values that it must unfold to.
type model struct {
	*rand.Rand
	engine testenv.Engine
	tables []*modelTable
}

type modelTable struct {
	name    string
	types   []string // of the columns c0, c1, ...
	key     []int
	parent  *modelTable
	via     []int
	numbers bool // the key is one small integer under the parent
	rows    [][][]byte
}

func newModel(seed uint64, engine testenv.Engine) *model {
	m := &model{Rand: rand.New(rand.NewPCG(seed, 0)), engine: engine}
	for i := range 2 + m.IntN(5) {
		t := &modelTable{name: fmt.Sprint("t", i)}
		if i > 0 && m.IntN(6) > 0 {
			if parent := m.tables[m.IntN(i)*m.IntN(2)]; parent.key != nil {
				t.parent = parent
			}
		}
		m.shape(t, i == 0)
		m.fill(t)
		m.tables = append(m.tables, t)
	}
	return m
}

func pick[T any](m *model, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *model) shape(t *modelTable, needsKey bool) {
	add := func(kind string) int {
		t.types = append(t.types, kind)
		return len(t.types) - 1
	}
	keyType := func() string { return pick(m, "int", "int", "int", "bigint", "binary", "text", "date") }
	if t.parent != nil {
		for _, column := range t.parent.key {
			t.via = append(t.via, add(t.parent.types[column]))
		}
	}
	switch form := m.IntN(8); {
	case form == 0 && !needsKey: // no key
	case form == 1 && t.parent != nil: // one to one
		t.key = t.via
	case form < 4 && t.parent != nil:
		t.key, t.numbers = append(slices.Clone(t.via), add("small")), true
	case form == 4 && t.parent != nil:
		t.key = append(slices.Clone(t.via), add(keyType()))
	case form == 5:
		t.key = []int{add(keyType()), add(keyType())}
	default:
		t.key = []int{add(keyType())}
	}
	for range 1 + m.IntN(3) {
		add(pick(m, "int", "text", "binary", "date", "long"))
	}
}

func (m *model) value(kind string) []byte {
	switch kind {
	case "small":
		return strconv.AppendInt(nil, m.Int64N(12), 10)
	case "int":
		return strconv.AppendInt(nil, int64(int32(m.Uint32()))>>m.IntN(32), 10)
	case "bigint":
		return strconv.AppendInt(nil, int64(m.Uint64())>>m.IntN(64), 10)
	case "date":
		return fmt.Appendf(nil, "%d-0%d-1%d", 1990+m.IntN(30), 1+m.IntN(9), m.IntN(10))
	case "long":
		return []byte(strings.Repeat(fmt.Sprint(m.Uint32()), m.IntN(1<<m.IntN(11))))
	}
	// No two texts of these letters are equal under any of the engines' default collations.
	letters := map[string][]string{"text": {"a", "b", "#", "%", "!", "'", "0", "雪", " x"}, "binary": {"\x00", "\xff", "\xff", "#", "a"}}[kind]
	value := []byte{}
	for range m.IntN(4) {
		value = append(value, pick(m, letters...)...)
	}
	return value
}

func (m *model) fill(t *modelTable) {
	keys := map[string]bool{}
	for range pick(m, 0, 5, 40, 150, 150) {
		values := make([][]byte, len(t.types))
		for i, kind := range t.types {
			if slices.Contains(t.key, i) || m.IntN(4) > 0 {
				values[i] = m.value(kind)
			}
		}
		if t.parent != nil && len(t.parent.rows) > 0 && m.IntN(8) > 0 { // else it is NULL or dangles
			parent := t.parent.rows[m.IntN(1+m.IntN(len(t.parent.rows)))]
			for i, column := range t.via {
				values[column] = parent[t.parent.key[i]]
			}
		}
		if t.key == nil && len(t.rows) > 0 && m.IntN(3) == 0 {
			values = pick(m, pick(m, t.rows...), make([][]byte, len(t.types)))
		}
		if key := quoted(project(values, t.key)); t.key == nil || !keys[key] {
			keys[key], t.rows = true, append(t.rows, values)
		}
	}
}

func project(values [][]byte, columns []int) [][]byte {
	var some [][]byte
	for _, column := range columns {
		some = append(some, values[column])
	}
	return some
}

func names(columns []int) []string {
	var list []string
	for _, column := range columns {
		list = append(list, fmt.Sprint("c", column))
	}
	return list
}

func (m *model) literal(kind string, value []byte) string {
	switch {
	case value == nil:
		return "NULL"
	case kind != "binary":
		return "'" + strings.ReplaceAll(string(value), "'", "''") + "'"
	case m.engine == testenv.EnginePostgres:
		return fmt.Sprintf(`'\x%x'`, value)
	}
	return fmt.Sprintf("X'%x'", value)
}

// script returns the SQL that makes the database, whose foreign keys are declared but not enforced.
func (m *model) script() string {
	types := map[string]string{"small": "SMALLINT", "int": "INT", "bigint": "BIGINT", "date": "DATE", "text": "VARCHAR(20)", "long": "TEXT"}
	types["binary"] = map[testenv.Engine]string{testenv.EnginePostgres: "BYTEA", testenv.EngineSQLite: "BLOB"}[m.engine]
	var script strings.Builder
	if types["binary"] == "" {
		types["binary"] = "VARBINARY(20)"
		script.WriteString("SET foreign_key_checks = 0;\n")
	}
	for _, t := range m.tables {
		var lines, rows []string
		for i, kind := range t.types {
			lines = append(lines, fmt.Sprintf("c%d %s", i, types[kind]))
		}
		if t.key != nil {
			lines = append(lines, "PRIMARY KEY ("+strings.Join(names(t.key), ", ")+")")
		}
		var later string
		if t.parent != nil {
			key := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s)", strings.Join(names(t.via), ", "), t.parent.name, strings.Join(names(t.parent.key), ", "))
			if m.engine == testenv.EnginePostgres {
				later = fmt.Sprintf("ALTER TABLE %s ADD %s NOT VALID;\n", t.name, key)
			} else {
				lines = append(lines, key)
			}
		}
		fmt.Fprintf(&script, "CREATE TABLE %s (%s);\n", t.name, strings.Join(lines, ", "))
		for _, values := range t.rows {
			literals := make([]string, len(values))
			for i, v := range values {
				literals[i] = m.literal(t.types[i], v)
			}
			rows = append(rows, "("+strings.Join(literals, ", ")+")")
		}
		if rows != nil {
			fmt.Fprintf(&script, "INSERT INTO %s VALUES %s;\n", t.name, strings.Join(rows, ",\n"))
		}
		script.WriteString(later)
	}
	return script.String()
}

// plan returns a random plan, with every kind of fold, key, lookup and index.
func (m *model) plan() *plan.Plan {
	p := &plan.Plan{}
	for _, t := range m.tables {
		var home plan.Home
		last := len(t.types) - 1
		if t.types[last] != "long" && m.IntN(3) == 0 {
			home.Indexes = plan.Indexes{{Columns: names([]int{last})}}
		}
		if t.parent != nil && m.IntN(3) == 0 {
			home.Lookups = []plan.Lookup{{Table: t.parent.name, Columns: names([]int{len(t.parent.types) - 1})}}
		}
		parent := slices.IndexFunc(p.Tables, func(o plan.Table) bool { return t.parent != nil && o.Name == t.parent.name })
		if parent < 0 || m.IntN(8) == 0 {
			table := plan.Table{Name: t.name, Home: home}
			if t.key != nil && m.IntN(5) == 0 {
				table.Salt, table.Reverse = pick(m, 0, 3, 11), t.types[t.key[0]] == "int"
			}
			p.Tables = append(p.Tables, table)
			continue
		}
		fold := plan.Columns
		if t.numbers {
			fold = pick(m, plan.Columns, plan.Versions, plan.Versions, plan.Rows)
		} else if !slices.Equal(t.key, t.via) {
			fold = pick(m, plan.Columns, plan.Rows)
		}
		p.Tables[parent].Children = append(p.Tables[parent].Children, plan.Child{Table: t.name, Fold: fold, Home: home})
	}
	return p
}
