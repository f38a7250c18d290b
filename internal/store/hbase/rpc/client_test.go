package rpc

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"testing"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zooKeeper(t *testing.T) []string {
	t.Helper()
	u, err := url.Parse(testenv.HBase(t).URL)
	check(t, err)
	return []string{u.Host}
}

func dial(t *testing.T, config Config) *Client {
	t.Helper()
	config.User, config.ZNode = "rowfold", "/hbase"
	c, err := Dial(t.Context(), config)
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

func count(t *testing.T, c *Client, scan Scan) (cells int) {
	t.Helper()
	scanner := c.Scan(t.Context(), scan)
	defer scanner.Close()
	for batch := new(cell.Batch); ; cells += batch.Len() {
		err := scanner.Read(batch)
		if errors.Is(err, io.EOF) {
			return cells
		}
		check(t, err)
	}
}

// TestLifeOfATable uses two clients, so that what one does leaves the other's region cache stale.
func TestLifeOfATable(t *testing.T) {
	t.Parallel()
	ctx, table := t.Context(), Table{testenv.HBase(t).Name, "t"}
	admin := dial(t, Config{ZooKeeper: zooKeeper(t)})
	user := dial(t, Config{Registry: []string{testenv.HBase(t).Master}})
	if _, err := admin.Tables(ctx, table.Namespace); !errors.Is(err, ErrNamespaceNotFound) {
		t.Fatalf("listing a missing namespace: %v", err)
	}
	check(t, admin.CreateNamespace(ctx, table.Namespace))
	schema := Schema{table, Attributes{"MARK": "x"}, map[string]Attributes{"f": {"VERSIONS": "3"}}}
	check(t, admin.CreateTable(ctx, schema, [][]byte{[]byte("3000")}))
	if err := admin.CreateTable(ctx, schema, nil); !errors.Is(err, ErrTableExists) {
		t.Errorf("creating it again: %v", err)
	}
	if found, err := admin.Tables(ctx, table.Namespace); err != nil || len(found) != 1 || found[0].Attributes["MARK"] != "x" || found[0].Families["f"]["VERSIONS"] != "3" {
		t.Errorf("listing: %v, %v", found, err)
	}

	const rows = maxActions + 1000
	var batch cell.Batch
	var keys [][]byte
	for i := range rows {
		keys = append(keys, fmt.Appendf(nil, "%04d", i))
		batch.Add(cell.Cell{Row: keys[i], Timestamp: 2, Value: keys[i]})
		batch.Add(cell.Cell{Row: keys[i], Timestamp: 0, Value: []byte("old")})
	}
	slices.Reverse(keys)
	check(t, user.Put(ctx, table, "f", &batch, Unlogged))
	readAll := func(when string) {
		t.Helper()
		found, err := user.Get(ctx, Get{Table: table, Families: []string{"f"}, AllVersions: true}, append(keys, []byte("none")))
		check(t, err)
		for i, key := range keys {
			if f := found[i]["f"]; f == nil || f.Len() != 2 || string(f.Cell(0).Value) != string(key) {
				t.Fatalf("%s: row %s is %v", when, key, f)
			}
		}
		if all := count(t, user, Scan{Table: table, Family: "f", AllVersions: true}); all != 2*rows || len(found[rows]) != 0 {
			t.Errorf("%s: %d cells, and %v for a missing row", when, all, found[rows])
		}
	}
	readAll("at first")
	before := user.Requests()
	if n := count(t, user, Scan{Table: table, Family: "f", Start: []byte("2990"), Stop: []byte("3000")}); n != 10 {
		t.Errorf("a short scan has %d cells", n)
	}
	if after := user.Requests(); after["Scan"] != before["Scan"]+1 || after["meta"] != before["meta"] {
		t.Errorf("a short scan should be one request: %v, then %v", before, after)
	}

	regions, err := admin.Regions(ctx, table)
	check(t, err)
	servers, err := admin.Servers(ctx)
	check(t, err)
	other := servers[(slices.Index(servers, regions[0].Server)+1)%len(servers)]
	check(t, admin.Flush(ctx, regions[0]))
	check(t, admin.Move(ctx, regions[0], other))
	loads, err := admin.Loads(ctx, other)
	if load := loads[regions[0].Name]; err != nil || load.Files != 1 || load.Bytes == 0 {
		t.Errorf("the moved region's load: %+v, %v", load, err)
	}
	readAll("after a move")
	check(t, admin.Split(ctx, regions[1], []byte("4000")))
	if regions, err = admin.Regions(ctx, table); err != nil || len(regions) != 3 {
		t.Errorf("after a split: %d regions, %v", len(regions), err)
	}
	readAll("after a split")

	put := cell.Cell{Row: []byte("lock"), Qualifier: []byte("q"), Timestamp: 1}
	for _, step := range []struct {
		old, value string
		want       bool
	}{{"x", "a", false}, {"", "a", true}, {"", "b", false}, {"a", "b", true}} {
		put.Value = []byte(step.value)
		if done, err := user.PutIf(ctx, table, "f", put, []byte(step.old)); err != nil || done != step.want {
			t.Errorf("PutIf %+v: %v, %v", step, done, err)
		}
	}
	check(t, user.Delete(ctx, table, "f", put.Row))
	readAll("after a delete")

	check(t, admin.DisableTable(ctx, table))
	if _, err := user.Get(ctx, Get{Table: table}, keys[:1]); !errors.Is(err, ErrTableDisabled) {
		t.Errorf("reading a disabled table: %v", err)
	}
	check(t, admin.DropTable(ctx, table))
	if _, err := user.Get(ctx, Get{Table: table}, keys[:2]); !errors.Is(err, ErrTableNotFound) {
		t.Errorf("reading a dropped table: %v", err)
	}
	check(t, admin.DeleteNamespace(ctx, table.Namespace))
}
