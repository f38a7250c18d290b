package rowfold_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/internal/join"
	"github.com/rowfold/rowfold/internal/testenv"
)

func joinFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func joinOn(left, right string, on ...string) rowfold.JoinOptions {
	return rowfold.JoinOptions{Left: rowfold.JoinSide{Address: left, On: on}, Right: rowfold.JoinSide{Address: right, On: on}}
}

// joinLines returns the header of a join's result, and then its rows in sorted order.
func joinLines(t *testing.T, o rowfold.JoinOptions) ([]string, *rowfold.JoinStats) {
	t.Helper()
	var out bytes.Buffer
	o.Stdout = &out
	stats, err := rowfold.Join(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	slices.Sort(lines[1:])
	return lines, stats
}

func TestJoinNeverMatchesNullAndKeepsBothColumnsOfOneName(t *testing.T) {
	left := joinFile(t, "left.csv", "k,name\n07,ash\n7,elm\n,fir\n,oak\n")
	right := joinFile(t, "right.csv", "k,name,qty\n07,red,1\n07,tan,2\n,sky,3\n9,jet,4\n")
	for kind, want := range map[rowfold.JoinType]string{
		"inner": "k,name,name_right,qty 07,ash,red,1 07,ash,tan,2",
		"left":  "k,name,name_right,qty ,fir,, ,oak,, 07,ash,red,1 07,ash,tan,2 7,elm,,",
		"right": "k,name,name_right,qty ,,sky,3 07,ash,red,1 07,ash,tan,2 9,,jet,4",
		"full":  "k,name,name_right,qty ,,sky,3 ,fir,, ,oak,, 07,ash,red,1 07,ash,tan,2 7,elm,, 9,,jet,4",
		"semi":  "k,name 07,ash",
		"anti":  "k,name ,fir ,oak 7,elm",
	} {
		for _, strategy := range join.Strategies() {
			for _, memory := range []int64{1, 0} { // one byte leaves a Bloom filter next to no bits
				o := joinOn(left, right, "k")
				o.Type, o.Strategy, o.Memory, o.FalsePositives = kind, strategy, memory, 0.999
				if got, _ := joinLines(t, o); strings.Join(got, " ") != want {
					t.Errorf("%s by %s in %d bytes: got %q, want %q", kind, strategy, memory, got, want)
				}
			}
		}
	}
}

// randomSide fills a table and a CSV file with the same rows of id, a, b and pad.
func randomSide(t *testing.T, r *rand.Rand, db *testenv.Database, name string, rows, keys, hot int) string {
	t.Helper()
	key := func(of int) (sql, csv string) {
		switch n := r.IntN(of); r.IntN(25) {
		case 0:
			return "NULL", ""
		case 1:
			return fmt.Sprintf("'0%d'", n), fmt.Sprintf("0%d", n)
		case 2:
			return fmt.Sprintf("'k%d'", n), fmt.Sprintf("k%d", n)
		default:
			return fmt.Sprintf("'%d'", n), fmt.Sprint(n)
		}
	}
	var script, text strings.Builder
	fmt.Fprintf(&script, "CREATE TABLE %[1]s (id TEXT, a TEXT, b TEXT, pad TEXT); CREATE INDEX %[1]s_a ON %[1]s (a); BEGIN;", name)
	text.WriteString("id,a,b,pad\n")
	for id := range rows {
		sqlA, csvA := key(keys)
		sqlB, csvB := key(2)
		if r.IntN(rows) < hot {
			sqlA, csvA = "'1'", "1"
		}
		pad := strings.Repeat(name, 1+r.IntN(300))
		fmt.Fprintf(&script, "INSERT INTO %s VALUES (%d, %s, %s, '%s');", name, id, sqlA, sqlB, pad)
		fmt.Fprintf(&text, "%d,%s,%s,%s\n", id, csvA, csvB, pad)
	}
	db.Exec(script.String() + "COMMIT;")
	return joinFile(t, name+".csv", text.String())
}

func sqliteJoin(t *testing.T, db *testenv.Database, kind rowfold.JoinType, on []string) []string {
	t.Helper()
	columns := "l.id, coalesce(l.a, r.a), l.b, l.pad, r.id, r.b, r.pad"
	match := "l.a = r.a"
	if len(on) == 2 {
		columns, match = "l.id, coalesce(l.a, r.a), coalesce(l.b, r.b), l.pad, r.id, r.pad", match+" AND l.b = r.b"
	}
	query := fmt.Sprintf("SELECT %s FROM l %s JOIN r ON %s", columns, kind, match)
	if not, ok := map[rowfold.JoinType]string{"semi": "", "anti": "NOT"}[kind]; ok {
		query = fmt.Sprintf("SELECT * FROM l WHERE %s EXISTS (SELECT 1 FROM r WHERE %s)", not, match)
	}
	rows, err := db.DB.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	names, _ := rows.Columns()
	values, into := make([][]byte, len(names)), make([]any, len(names))
	for i := range into {
		into[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		err = cmp.Or(err, rows.Scan(into...))
		lines = append(lines, string(bytes.Join(values, []byte(","))))
	}
	if err := cmp.Or(err, rows.Err()); err != nil {
		t.Fatal(err)
	}
	slices.Sort(lines)
	return lines
}

func TestJoinEqualsSQLite(t *testing.T) {
	var spilled, fellBack int
	for seed := range uint64(12) {
		r, db := rand.New(rand.NewPCG(seed, 7)), testenv.SQLite(t)
		sizes := []int{r.IntN(2000), r.IntN(2000 >> (3 * r.IntN(4)))}
		hot, keys := []int{4, 4}, 200+r.IntN(3000)
		hot[seed%2] = sizes[seed%2] / 2 // one key has half the rows of a side
		if seed%3 == 0 {
			slices.Reverse(sizes)
			slices.Reverse(hot)
		}
		left, right := randomSide(t, r, db, "l", sizes[0], keys, hot[0]), randomSide(t, r, db, "r", sizes[1], keys, hot[1])
		on := []string{"a", "b"}[:1+r.IntN(2)]
		for _, kind := range join.Types() {
			want := sqliteJoin(t, db, kind, on)
			for _, strategy := range join.Strategies() {
				o := joinOn(left, right, on...)
				o.Type, o.Strategy, o.Memory, o.Workers = kind, strategy, 4<<10<<(3*r.IntN(5)), 1+r.IntN(4)
				got, stats := joinLines(t, o)
				if !slices.Equal(got[1:], want) || stats.Rows != int64(len(want)) {
					t.Fatalf("seed %d, %s by %s in %d bytes: %d rows differ from SQLite's %d", seed, kind, strategy, o.Memory, len(got)-1, len(want))
				}
				if stats.Left.Rows != int64(sizes[0]) || stats.Right.Rows != int64(sizes[1]) {
					t.Fatalf("seed %d: read %v and %v of %v rows", seed, stats.Left, stats.Right, sizes)
				}
				spilled, fellBack = spilled+min(int(stats.SpilledBytes), 1), fellBack+len(stats.Notes)
			}
		}
	}
	if spilled < 50 || fellBack < 50 {
		t.Errorf("only %d joins spilled and %d left their strategy", spilled, fellBack)
	}
}

func numberedFile(t *testing.T, from, to, width int) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("k,pad\n")
	for k := from; k < to; k++ {
		fmt.Fprintf(&text, "%d,%s\n", k, strings.Repeat("x", width))
	}
	return joinFile(t, "rows.csv", text.String())
}

func TestBloomJoinShufflesLittleOfTwoLargeSides(t *testing.T) {
	o := joinOn(numberedFile(t, 0, 40_000, 200), numberedFile(t, 39_600, 79_600, 200), "k")
	o.Strategy, o.Memory = join.Bloom, 400<<10
	_, s := joinLines(t, o)
	if share := float64(s.Shuffled.Bytes) / float64(s.Left.Bytes+s.Right.Bytes); s.Rows != 400 || share == 0 || share > 0.03 {
		t.Errorf("%d rows, and %.1f%% of the bytes shuffled", s.Rows, 100*share)
	}
}

func TestJoinChoosesAStrategyBySize(t *testing.T) {
	small, large := numberedFile(t, 0, 5000, 400), numberedFile(t, 0, 12_000, 400)
	for _, c := range []struct {
		other  string
		memory int64
		want   rowfold.JoinStrategy
	}{
		{large, 8 << 20, join.Broadcast},
		{large, 2 << 20, join.SemiJoin},
		{large, 256 << 10, join.Bloom},
		{large, 16 << 10, join.Repartition},
		{small, 2 << 20, join.Repartition},
	} {
		o := joinOn(small, c.other, "k")
		o.Memory = c.memory
		if _, s := joinLines(t, o); s.Strategy != c.want || s.Rows != 5000 || !strings.Contains(s.Reason, "rows.csv needs about 2.") {
			t.Errorf("in %d bytes: %d rows by %s, as %s", c.memory, s.Rows, s.Strategy, s.Reason)
		}
	}
}

func TestJoinOfTablesAndFiles(t *testing.T) {
	for _, engine := range testenv.Engines {
		db := engine.New(t)
		db.Exec(`CREATE TABLE item (id INT PRIMARY KEY, price DECIMAL(6,2), note VARCHAR(9));
			CREATE TABLE sale (item_id INT, n INT);
			INSERT INTO item VALUES (1, 1.5, ''), (2, 20, NULL), (3, 0.25, 'c');
			INSERT INTO sale VALUES (1, 5), (1, 6), (2, 7), (NULL, 8)`)
		for _, strategy := range join.Strategies() {
			got, _ := joinLines(t, rowfold.JoinOptions{
				Left:  rowfold.JoinSide{Address: db.URL, Table: "sale", On: []string{"item_id"}},
				Right: rowfold.JoinSide{Address: db.URL, Table: "ITEM", On: []string{"id"}},
				Type:  join.Anti, Strategy: strategy,
			})
			if want := []string{"item_id,n", ",8"}; !slices.Equal(got, want) {
				t.Errorf("%s by %s: got %q", db.Engine, strategy, got)
			}
		}
		o := joinOn("-", db.URL, "price")
		o.Stdin, o.Right.Table = strings.NewReader("price\n1.500\n20\n2\n"), "item"
		if got, _ := joinLines(t, o); !slices.Equal(got, []string{"price,id,note", `1.500,1,""`, "20,2,"}) {
			t.Errorf("%s: got %q", db.Engine, got)
		}
	}
}

func TestKeysAsNumbers(t *testing.T) {
	o := joinOn(joinFile(t, "left.csv", "k,a\n1.0,x\n-7.0,y\n0.0,z\n,n\n"), joinFile(t, "right.csv", "k\n1\n-07\n-0\n10\n"), "k")
	o.Stdout = new(bytes.Buffer)
	if _, err := rowfold.Join(t.Context(), o); err == nil || !strings.Contains(err.Error(), "--numeric") {
		t.Errorf("keys that differ only in .0: got %v", err)
	}
	o.Numeric = true
	if got, _ := joinLines(t, o); !slices.Equal(got, []string{"k,a", "-7.0,y", "0.0,z", "1.0,x"}) {
		t.Errorf("got %q", got)
	}
}

func TestFailedJoinLeavesTheOutputAsItWas(t *testing.T) {
	good := numberedFile(t, 0, 10, 1)
	ragged := joinFile(t, "ragged.csv", "k,v\n"+strings.Repeat("1,a\n", 100_000)+"2,b,c\n")
	db := testenv.Postgres(t)
	db.Exec("CREATE TABLE probe (k int, n numeric(6,3)); INSERT INTO probe VALUES (1, 0), (2, 'NaN')")
	probe := joinOn(db.URL, good, "k")
	probe.Left.Table = "probe"
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, o := range map[string]rowfold.JoinOptions{
		"ragged.csv: line 100002: expected 2 fields":                           joinOn(ragged, good, "k"),
		`rows.csv: there is no column "v"; the choices are k, pad`:             joinOn(ragged, good, "v"),
		"there is no file or folder nowhere.csv":                               joinOn(good, "nowhere.csv", "k"),
		"is a database; name its table with --right-table":                     joinOn(good, db.URL, "k"),
		`"NaN" as a decimal(6,3), in column n of the result where k = "2"; pa`: probe,
		"no file or folder (an address that may hold a password)":              joinOn(good, "host=db password=secret", "k"),
		"context canceled": joinOn(good, good, "k"),
	} {
		ctx := t.Context()
		if want == "context canceled" {
			ctx = cancelled
		}
		o.Output = joinFile(t, "out.parquet", "old")
		_, err := rowfold.Join(ctx, o)
		kept, _ := os.ReadFile(o.Output)
		files, _ := os.ReadDir(filepath.Dir(o.Output))
		if err == nil || !strings.Contains(err.Error(), want) || string(kept) != "old" || len(files) != 1 {
			t.Errorf("want %s: got %v, with %v holding %.9q", want, err, files, kept)
		}
	}
	probe.AsText, probe.Output = []string{"n"}, filepath.Join(t.TempDir(), "out.parquet")
	joinLines(t, probe)
	if got, _ := joinLines(t, joinOn(probe.Output, good, "k")); !slices.Equal(got[1:], []string{"1,0.000,x,x", "2,NaN,x,x"}) {
		t.Errorf("as text: got %q", got)
	}
}
