package hbase

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
	"github.com/rowfold/rowfold/internal/store/storetest"
	"github.com/rowfold/rowfold/internal/testenv"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]Options{"bulk": {}, "puts": {Puts: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storetest.Run(t, func(t *testing.T) func() store.Store {
				address := testenv.HBase(t).URL
				return func() store.Store { return open(t, address, options) }
			})
		})
	}
}

func TestOtherAddresses(t *testing.T) {
	namespace := testenv.HBase(t)
	servers, err := open(t, namespace.URL, Options{}).client.Servers(t.Context())
	check(t, err)
	t.Setenv("HBASE_CONF_DIR", namespace.ConfDir)
	for _, cluster := range []string{"hbase:///", "hbase+rpc:///", "hbase+rpc://" + namespace.Master + "/", "hbase+rpc://" + servers[0].Address() + "/"} {
		s := open(t, cluster+namespace.Name, Options{})
		if _, err := s.Open(t.Context()); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("%s: %v", cluster, err)
		}
		if found, err := s.client.Servers(t.Context()); len(found) != len(servers) {
			t.Errorf("%s has the servers %v: %v", cluster, found, err)
		}
	}
}

func TestPlaceAndLargeManifest(t *testing.T) {
	t.Parallel()
	var target rpc.Server
	s := fresh(t, Options{Place: func(ctx context.Context, client *rpc.Client, _ *store.Manifest, tables map[string]rpc.Table) error {
		regions, err := client.Regions(ctx, tables["t"])
		if err != nil {
			return err
		}
		servers, err := client.Servers(ctx)
		if err != nil {
			return err
		}
		target = servers[(slices.Index(servers, regions[0].Server)+1)%len(servers)]
		return client.Move(ctx, regions[0], target)
	}})
	data, plan := content{"t": rows("v")}, strings.Repeat("0123456789", 1200<<10) // more than a cell may hold
	for _, replace := range []bool{false, true} {
		check(t, data.load(t.Context(), s, replace, func(_ *stage, m *store.Manifest) { m.Plan = []byte(strconv.Quote(plan)) }))
		if regions, err := s.client.Regions(t.Context(), s.table("t")); err != nil || regions[0].Server != target {
			t.Errorf("replace %v: the regions are %v, not on %v: %v", replace, regions, target, err)
		}
	}
	if r := storetest.Open(t, s); string(r.Manifest().Plan) != strconv.Quote(plan) {
		t.Error("the manifest has changed")
	}
	data.isIn(t, s)
}

func TestPutsHoldCompactionsUntilCommit(t *testing.T) {
	t.Parallel()
	s := fresh(t, Options{Puts: true})
	setting := func() string {
		schemas, err := s.client.Tables(t.Context(), s.namespace)
		check(t, err)
		return schemas[slices.IndexFunc(schemas, func(schema rpc.Schema) bool { return schema.Table.Name == "t" })].Attributes["COMPACTION_ENABLED"]
	}
	st, err := s.Stage(t.Context(), false)
	check(t, err)
	data := content{"t": rows("v")}
	m, err := data.write(st)
	check(t, err)
	m.Tables[0].Ranges[0].Files[0].Cells = 2 * manyCells
	_, err = st.Load(t.Context(), m)
	check(t, err)
	during := setting()
	check(t, st.Commit(t.Context()))
	if after := setting(); during != "false" || after != "" {
		t.Errorf("COMPACTION_ENABLED is %q during the load and %q after it", during, after)
	}
	data.isIn(t, s)
	wantOnly(t, s, catalogName, "t")
}
