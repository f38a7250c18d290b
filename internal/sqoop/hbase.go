package sqoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/store/hbase"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
	"github.com/rowfold/rowfold/shuffle"
)

// sortMemory is what sorting rows by a key may hold. The rest goes to temporary files.
const sortMemory = 128 << 20

// hbaseTable is a table with Sqoop's layout: a cell for each column, in one family.
type hbaseTable struct {
	client   *rpc.Client
	table    rpc.Table
	family   string
	columns  []column
	key      []int // the columns of the row key
	keepsKey bool  // they are cells too
}

// toHBase sorts all rows by their keys and checks them before it writes any.
func (im *importer) toHBase(ctx context.Context) (err error) {
	t := &hbaseTable{family: im.Flags["column-family"], columns: im.out.Columns, keepsKey: im.Properties["sqoop.hbase.add.row.key"] == "true"}
	if t.key, err = im.rowKey(); err != nil {
		return err
	}
	t.table = rpc.Table{Namespace: "default", Name: im.Flags["hbase-table"]}
	if namespace, name, found := strings.Cut(t.table.Name, ":"); found {
		t.table = rpc.Table{Namespace: namespace, Name: name}
	}
	address, err := im.hbaseAddress(t.table.Namespace)
	if err != nil {
		return err
	}
	store, err := hbase.Open(ctx, address, hbase.Options{})
	if err != nil {
		return err
	}
	defer store.Close()
	t.client = store.Client()
	prepare, existed, err := t.preparation(ctx, im.has("hbase-create-table"))
	if err != nil {
		return err
	}
	if err := im.plan(ctx, nil); err != nil || im.has("dry-run") {
		return err
	}
	workers := len(im.snapshot.Sessions())
	sorted := shuffle.New(shuffle.Options{Memory: sortMemory, Writers: workers, Context: ctx})
	defer sorted.Close()
	err = im.eachPart(ctx, func(ctx context.Context, p *part, conn source.Conn) (*tally, error) {
		counts, w := newTally(), sorted.Writer()
		return counts, errors.Join(p.scan(ctx, conn, counts, func(b *row.Batch) error { return t.sort(b, w, p.AllowLoss, counts) }), w.Close())
	})
	if err != nil {
		return err
	}
	rows := sorted.Read(0, nil, nil)
	for rows.Next() && err == nil {
		if !rows.NewGroup() {
			im.total.Losses["the row key, each of which repeats another"]++
			if !im.out.AllowLoss {
				err = fmt.Errorf("several rows have the row key %.60q, and would overwrite each other; pass a unique --hbase-row-key, or --allow-loss", rows.Key())
			}
		}
	}
	if err := cmp.Or(err, rows.Close()); err != nil {
		return err
	}
	if err := prepare(); err != nil {
		return err
	}
	group, shared := errgroup.WithContext(ctx)
	cuts := slices.Concat([][]byte{nil}, sorted.Splits(0, workers), [][]byte{nil})
	for i := range cuts[1:] {
		group.Go(func() error { return t.put(shared, sorted.Read(0, cuts[i], cuts[i+1]), existed) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("%w; some rows are written, and the same command writes them all", err)
	}
	return im.commit(nil, nil)
}

func (im *importer) rowKey() (key []int, err error) {
	names := im.list("hbase-row-key")
	switch {
	case names != nil:
	case im.has("split-by"):
		names = []string{im.Flags["split-by"]}
	case len(im.relation.Key) > 0:
		names = im.relation.Key[:1]
	default:
		return nil, fmt.Errorf("%s has no primary key; pass --hbase-row-key", im.relation.Name)
	}
	for _, name := range names {
		i, err := findColumn(im.out.Columns, "hbase-row-key", name)
		if err != nil {
			return nil, err
		}
		key = append(key, i)
	}
	return key, nil
}

// hbaseAddress names the cluster that -D describes, or else hbase-site.xml.
func (c *call) hbaseAddress(namespace string) (string, error) {
	site, err := fsys.LoadSite()
	hosts, port := c.Properties["hbase.zookeeper.quorum"], c.Properties["hbase.zookeeper.property.clientPort"]
	if port != "" {
		if hosts = cmp.Or(hosts, site["hbase.zookeeper.quorum"]); hosts != "" && !strings.Contains(hosts, ":") {
			hosts += ":" + port
		}
	}
	address := "hbase://" + hosts + "/" + namespace
	if parent := c.Properties["zookeeper.znode.parent"]; parent != "" {
		address += "?znode=" + parent
	}
	return address, err
}

// preparation returns what gives the cluster the table and its family, and whether it has both already.
func (t *hbaseTable) preparation(ctx context.Context, create bool) (prepare func() error, existed bool, err error) {
	tables, err := t.client.Tables(ctx, t.table.Namespace)
	if errors.Is(err, rpc.ErrNamespaceNotFound) && create {
		return func() error {
			if err := t.client.CreateNamespace(ctx, t.table.Namespace); err != nil && !errors.Is(err, rpc.ErrNamespaceExists) {
				return err
			}
			return t.create(ctx)
		}, false, nil
	}
	i := slices.IndexFunc(tables, func(s rpc.Schema) bool { return s.Table == t.table })
	switch {
	case err != nil:
		return nil, false, err
	case i >= 0 && tables[i].Families[t.family] != nil:
		return func() error { return nil }, true, nil
	case !create:
		return nil, false, fmt.Errorf("HBase has no table %s with the family %s; pass --hbase-create-table", t.table, t.family)
	case i < 0:
		return func() error { return t.create(ctx) }, false, nil
	}
	tables[i].Families[t.family] = rpc.Attributes{}
	return func() error { return t.client.ModifyTable(ctx, tables[i]) }, false, nil
}

func (t *hbaseTable) create(ctx context.Context) error {
	return t.client.CreateTable(ctx, rpc.Schema{Table: t.table, Families: map[string]rpc.Attributes{t.family: {}}}, nil)
}

func (t *hbaseTable) stores(column int) bool { return t.keepsKey || !slices.Contains(t.key, column) }

// sort adds rows under their row keys.
func (t *hbaseTable) sort(b *row.Batch, w *shuffle.Writer, allowLoss bool, counts *tally) error {
	const longestKey = 1<<15 - 1
	var key []byte
	values := make([][]byte, len(t.columns))
	for i := range b.Len() {
		b.Row(i).Split(values)
		key = key[:0]
		for _, column := range t.key {
			if values[column] == nil {
				return fmt.Errorf("column %s of the row key is NULL in a row; pass another --hbase-row-key, or leave the row out with --where", t.columns[column].Name)
			}
			key = append(append(key, values[column]...), '_')
		}
		if key = key[:len(key)-1]; len(key) == 0 || len(key) > longestKey {
			return fmt.Errorf("a row key has %d bytes, and HBase takes 1 to %d; pass another --hbase-row-key", len(key), longestKey)
		}
		bare := true
		for column := 0; bare && column < len(values); column++ {
			bare = values[column] == nil || !t.stores(column)
		}
		if bare && !allowLoss {
			return fmt.Errorf("row %.60q has nothing but its key, and would vanish; pass -D sqoop.hbase.add.row.key=true, or --allow-loss", key)
		} else if bare {
			counts.Losses["the row key, each of which has no cell"]++
		}
		if err := w.Add(key, b.Row(i)); err != nil {
			return err
		}
	}
	return nil
}

// put writes rows. Where the family may hold older cells, a NULL deletes every version of its own.
func (t *hbaseTable) put(ctx context.Context, rows *shuffle.Iterator, deletes bool) error {
	defer rows.Close()
	var cells, nulls cell.Batch
	flush := func() error {
		defer cells.Reset()
		defer nulls.Reset()
		if err := t.client.DeleteCells(ctx, t.table, t.family, &nulls); err != nil {
			return err
		}
		return t.client.Put(ctx, t.table, t.family, &cells, rpc.Logged)
	}
	values, qualifiers := make([][]byte, len(t.columns)), make([][]byte, len(t.columns))
	for i, c := range t.columns {
		if t.stores(i) {
			qualifiers[i] = []byte(c.Name)
		}
	}
	for rows.Next() {
		row.Row(rows.Value()).Split(values)
		for i, value := range values {
			switch c := (cell.Cell{Row: rows.Key(), Qualifier: qualifiers[i], Timestamp: rpc.Now, Value: value}); {
			case c.Qualifier == nil:
			case value != nil:
				cells.Add(c)
			case deletes:
				nulls.Add(c)
			}
		}
		if len(cells.Data)+len(nulls.Data) >= 1<<20 {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return flush()
}
