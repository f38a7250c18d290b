package rowfold_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/plan"
)

func into(address string) option { return func(o *rowfold.MigrateOptions) { o.Target = address } }

func byPuts(o *rowfold.MigrateOptions) { o.Load = rowfold.LoadPuts }

func inRepository(path string) string { return filepath.Join(testenv.Root(), path) }

func TestHBaseSchool(t *testing.T) {
	t.Parallel()
	source := inRepository("examples/school.sql")
	for _, fold := range []plan.Fold{plan.Columns, plan.Versions} {
		t.Run(string(fold), func(t *testing.T) {
			t.Parallel()
			namespace := testenv.HBase(t)
			m := migrate(t, source, withFold(fold), into(namespace.URL))
			m.sameAs(migrate(t, source, withFold(fold)))
			sameLines(t, m.differences(source), nil)

			sameLines(t, strings.Split(strings.TrimSpace(namespace.Java(inRepository("examples/java/GetSchool.java"), namespace.Name, "78")), "\n"), []string{
				"Hillside School",
				"exam 1: {failed=5, id=1, passed=35, school_id=78, total=40, type_id=1}",
				"exam 2: {failed=3, id=2, passed=41, school_id=78, total=44, type_id=2}",
			})
			namespace.Java(inRepository("examples/java/PutExam.java"), namespace.Name, string(fold))
			exam := `{"id":5,"school_id":79,"passed":12,"failed":null,"total":15,"type_id":1}`
			m.expect(m.Get("exam", "5"), exam)
			m.expect(m.Get("school", "79"), `{"id":79,"name":"New School","language":null,"exam":[`+exam+`]}`)
			sameLines(t, m.differences(source), []string{"extra exam exam_by_id row key 0000000005", "extra exam id = 5"})
		})
	}
}

// TestHBaseFromStore loads a store from HDFS, replaces it by Puts, and copies it out again.
func TestHBaseFromStore(t *testing.T) {
	t.Parallel()
	source, address := inRepository("examples/school.sql"), testenv.HBase(t).URL
	built := migrate(t, source, tinyRanges, into(testenv.HDFS(t)+"/school.rowfold"))
	migrate(t, built.address, into(address)).sameAs(built)
	if _, err := rowfold.Migrate(t.Context(), options(t, source, into(address))); !errors.Is(err, rowfold.ErrTargetExists) {
		t.Errorf("loading again without Replace: %v", err)
	}
	built = migrate(t, source, withFold(plan.Rows))
	migrate(t, built.address, into(address), byPuts, func(o *rowfold.MigrateOptions) { o.Replace = true }).sameAs(built)
	migrate(t, address).sameAs(built)

	_, err := rowfold.Migrate(t.Context(), options(t, source, byPuts))
	expectError(t, err, "--load puts is for an HBase target")
}

// TestHBaseSakila has HBase's own client Get every row, and compares its cells with the embedded store's.
func TestHBaseSakila(t *testing.T) {
	t.Parallel()
	source := testenv.Sample(t, testenv.EngineMariaDB, "sakila").URL
	var keys strings.Builder
	var want []string
	var namespace *testenv.Namespace
	var loaded []migrated
	for fold, tables := range map[plan.Fold][]string{plan.Columns: nil, plan.Versions: {"customer", "payment", "film", "film_actor"}} {
		namespace = testenv.HBase(t)
		choice := func(o *rowfold.MigrateOptions) { o.Fold, o.Tables, o.RangeBytes = fold, tables, 512<<10 }
		built, m := migrate(t, source, choice), migrate(t, source, choice, into(namespace.URL))
		loaded = append(loaded, m)
		for _, table := range m.summary.Targets {
			name, hash := namespace.Name+":"+table.Name, sha256.New()
			var last string
			if err := built.Scan(table.Name).Cells(t.Context(), func(c rowfold.Cell) error {
				if string(c.Row) != last {
					last = string(c.Row)
					fmt.Fprintf(&keys, "%s %x\n", name, c.Row)
				}
				_, err := fmt.Fprintf(hash, "%s\n%s\n%s\n%d\n%s\n", c.Row, c.Family, c.Qualifier, c.Timestamp, c.Value)
				return err
			}); err != nil {
				t.Fatal(err)
			}
			for phase, regions := range map[string]int{"loaded": table.Ranges, "compacted": table.Ranges, "split": table.Ranges + 1} {
				want = append(want, fmt.Sprintf("%s %s %d %x", phase, name, regions, hash.Sum(nil)))
			}
		}
	}
	list := filepath.Join(t.TempDir(), "keys")
	if err := os.WriteFile(list, []byte(keys.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	got := strings.Split(strings.TrimSpace(namespace.Java(inRepository("testdata/hbase/GetEveryRow.java"), list)), "\n")
	slices.Sort(got)
	slices.Sort(want)
	sameLines(t, got, want)
	for _, m := range loaded {
		sameLines(t, m.differences(source), nil)
	}
}

// sameAs checks that two targets give the same rows and cells for every table.
func (m migrated) sameAs(other migrated) {
	m.t.Helper()
	for _, table := range other.Schema().Tables {
		m.expect(m.Scan(table.Name), other.json(other.Scan(table.Name))...)
		m.expect(m.Unfold(table.Name), other.json(other.Unfold(table.Name))...)
		sameLines(m.t, m.cells(m.Scan(table.Name)), other.cells(other.Scan(table.Name)))
	}
}
