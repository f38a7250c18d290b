package sqoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

func runImport(ctx context.Context, c *call) error {
	if err := c.checkImport(); err != nil {
		return err
	}
	db, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer db.close(ctx)
	return (&importer{call: c, db: db}).run(ctx)
}

func runImportAll(ctx context.Context, c *call) error {
	if err := c.checkImport(); err != nil {
		return err
	}
	db, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer db.close(ctx)
	names, err := db.listTables(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if slices.Contains(c.list("exclude-tables"), name) {
			fmt.Fprintln(c.Out, "Skipping table:", name)
			continue
		}
		one := *c
		one.Flags = maps.Clone(c.Flags)
		one.Flags["table"] = name
		if err := (&importer{call: &one, db: db}).run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkImport refuses flags that contradict each other.
func (c *call) checkImport() error {
	err := cmp.Or(
		c.exclude("table", "query"), c.exclude("target-dir", "warehouse-dir"), c.exclude("delete-target-dir", "append", "incremental"),
		c.exclude("as-textfile", "as-avrodatafile", "as-parquetfile"), c.exclude("as-avrodatafile", "as-parquetfile", "hive-import"),
		c.exclude("hbase-table", "as-avrodatafile", "as-parquetfile", "hive-import"), c.exclude("class-name", "package-name"),
		c.exclude("hive-drop-import-delims", "hive-delims-replacement"), c.exclude("hive-import", "merge-key"),
	)
	mode := strings.ToLower(c.Flags["incremental"])
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{c.Tool == "import" && c.Flags["table"]+c.Flags["query"] == "", "import needs --table or --query"},
		{c.has("target-dir", "warehouse-dir") && c.Flags["target-dir"]+c.Flags["warehouse-dir"] == "", "the name of the folder is empty"},
		{c.has("last-value") && c.Flags["last-value"] == "", "--last-value is empty; drop it to import all rows"},
		{c.Tool != "import" && c.has("hive-table", "hbase-table"), "import-all-tables would put all tables into one; import them one by one"},
		{c.has("query") && c.has("where"), "Sqoop ignores --where beside --query; move the condition into the query, or drop it"},
		{c.has("query") && !strings.Contains(c.Flags["query"], "$CONDITIONS"), `--query must hold $CONDITIONS; in double quotes, write \$CONDITIONS`},
		{c.has("query") && !c.has("target-dir", "hbase-table"), "--query needs --target-dir"},
		{c.has("hbase-table") != c.has("column-family"), "--hbase-table and --column-family go together"},
		{c.has("incremental") && mode != "append" && mode != "lastmodified", "--incremental takes append or lastmodified"},
		{c.has("incremental") && !c.has("check-column"), "--incremental needs --check-column"},
		{!c.has("incremental") && c.has("check-column", "last-value"), "--check-column and --last-value need --incremental"},
		{c.has("merge-key") && (mode != "lastmodified" || c.has("append")), "Sqoop ignores --merge-key here; use it with --incremental lastmodified, and without --append"},
	} {
		if err == nil && rule.broken {
			err = errors.New(rule.message)
		}
	}
	return err
}

// importer imports one table or query.
type importer struct {
	*call
	db       *database
	relation *relation
	out      output
	splitBy  *schema.Column
	tasks    int
	window   *window // nil unless the import is incremental

	snapshot source.Snapshot
	parts    []part
	total    *tally
}

func (im *importer) run(ctx context.Context) (err error) {
	began := time.Now()
	if im.relation, err = im.call.relation(ctx, im.db); err != nil {
		return err
	}
	if im.out, err = im.output(im.relation, im.db.engine); err != nil {
		return err
	}
	if im.splitBy, im.tasks, err = im.splitColumn(im.relation); err != nil {
		return err
	}
	if im.has("direct") {
		im.note("--direct changes nothing: the files are those of a normal import, and differ from mysqldump's or COPY's.")
	}
	defer func() {
		if im.snapshot != nil {
			_ = im.snapshot.Release(ctx) // only after a failure is it still held
		}
	}()
	if im.has("hbase-table") {
		err = im.toHBase(ctx)
	} else {
		err = im.toFiles(ctx)
	}
	switch {
	case err != nil:
		return err
	case im.has("dry-run"):
		im.note("Dry run: %d columns of %s would be imported in %d parts.", len(im.out.Columns), im.relation.Name, len(im.parts))
		return nil
	}
	for _, cause := range slices.Sorted(maps.Keys(im.total.Losses)) {
		im.note("warning: %d values in %s", im.total.Losses[cause], cause)
	}
	im.note("Transferred %s in %.3f seconds.\nRetrieved %d records.", im.relation.Name, time.Since(began).Seconds(), im.total.Rows)
	if w := im.window; w != nil && w.next.Value != "" {
		im.note("Incremental import complete! To run another incremental import of all data following this import, supply the following arguments:\n"+
			" --incremental %s\n  --check-column %s\n  --last-value %s", im.Flags["incremental"], im.Flags["check-column"], w.next.Value)
	}
	return nil
}

// plan takes the snapshot, and cuts its rows into parts. The target folder, if any, may hold the last import's mark.
func (im *importer) plan(ctx context.Context, target *folder) (err error) {
	r, sessions := im.relation, min(im.tasks, 64)
	if im.has("incremental") {
		if im.window, err = im.openWindow(ctx, target); err != nil {
			return err
		}
		if im.db.engine == schema.MySQL {
			sessions = max(sessions, 2) // the lock that they need waits for the table's writers to commit
		}
	}
	if r.alone != "" && im.tasks > 1 {
		im.note("reading on one connection: %s", r.alone)
	}
	if r.alone != "" || im.db.engine == schema.MySQL && len(r.held.Tables) == 0 {
		sessions = 1
	}
	if im.snapshot, err = im.db.Snapshot(ctx, r.held, sessions); err != nil {
		return err
	}
	for _, note := range im.snapshot.Notes() {
		im.note("%s", note)
	}
	if im.db.engine == schema.MySQL && im.window != nil && im.window.appends && len(im.snapshot.Sessions()) == 1 {
		if err := im.awaitMySQL(ctx); err != nil {
			return err
		}
	}
	session := im.snapshot.Sessions()[0]
	conn, _ := session.(source.Conn) // every session is one
	setup := im.db.setup
	if im.db.engine == schema.MySQL && len(r.held.Tables) == 0 {
		setup = append(slices.Clip(setup), "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
	}
	if err := source.Exec(ctx, conn, setup...); err != nil {
		return err
	}
	list := source.List(im.out.refs(conn), func(ref source.Ref) string {
		if ref.Declared == "money" {
			return ref.SQL + "::numeric"
		}
		return conn.Select(ref)
	})
	var again []read
	if im.window != nil {
		if again, err = im.narrow(ctx, conn, list); err != nil {
			return err
		}
	}
	conditions, err := im.splits(ctx, session)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		im.parts = append(im.parts, part{output: im.out, Setup: im.db.setup, Reads: append(again, read{SQL: r.sql(list, condition)})})
		again = nil
	}
	if im.has("dry-run") {
		return source.Exec(ctx, conn, r.sql(list, conditions[0])+" LIMIT 0")
	}
	return nil
}

// eachPart does the parts on the snapshot's sessions, and then releases it.
func (im *importer) eachPart(ctx context.Context, do func(context.Context, *part, source.Conn) (*tally, error)) error {
	im.total = newTally()
	var (
		mu            sync.Mutex
		sessions      = im.snapshot.Sessions()
		idle          = make(chan source.Conn, len(sessions))
		group, shared = errgroup.WithContext(ctx)
	)
	for _, session := range sessions {
		conn, _ := session.(source.Conn) // every session is one
		idle <- conn
	}
	group.SetLimit(len(sessions))
	for i := range im.parts {
		group.Go(func() error {
			conn := <-idle
			defer func() { idle <- conn }()
			t, err := do(shared, &im.parts[i], conn)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				im.total.add(t)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if im.has("validate") && im.window == nil {
		count, err := firstRow(ctx, <-idle, im.relation.sql("count(*)"))
		if err != nil {
			return err
		}
		if source.Number(string(count[0])) != im.total.Rows {
			return fmt.Errorf("--validate: the server counts %s rows, but %d were read", count[0], im.total.Rows)
		}
		im.note("Data successfully validated")
	}
	return im.snapshot.Release(ctx)
}

func (im *importer) toFiles(ctx context.Context) error {
	name := im.Flags["table"]
	if im.has("warehouse-dir") {
		name = strings.TrimSuffix(im.Flags["warehouse-dir"], "/") + "/" + name
	}
	if !im.has("target-dir") && slices.Contains(strings.Split(im.Flags["table"], "/"), "..") {
		return fmt.Errorf("the name of table %s leads out of its folder; pass --target-dir", im.Flags["table"])
	}
	target, err := im.openFolder(ctx, cmp.Or(im.Flags["target-dir"], name))
	if err != nil {
		return err
	}
	defer target.close()
	var table *hiveTable
	if im.has("hive-import") {
		if table, err = im.hiveTable(ctx, &im.out, target); err != nil {
			return err
		}
	}
	adds, loads := im.has("append") || strings.EqualFold(im.Flags["incremental"], "append"), table != nil && !table.inPlace
	switch {
	case !target.exists || adds || loads:
	case im.has("delete-target-dir", "merge-key"):
		err = target.checkReplace()
	case im.has("incremental"):
		err = fmt.Errorf("the folder %s already exists; pass --merge-key or --append", target)
	default:
		err = fmt.Errorf("the folder %s already exists; pass --delete-target-dir or --append", target)
	}
	if err != nil {
		return err
	}
	if im.has("merge-key") {
		if _, err := findColumn(im.out.Columns, "merge-key", im.Flags["merge-key"]); err != nil {
			return err
		}
	}
	if err := im.plan(ctx, target); err != nil || im.has("dry-run") {
		return err
	}
	target.durable = im.window != nil || im.has("hive-overwrite") || target.exists && im.has("delete-target-dir")
	mark := "_"
	if loads {
		mark = "" // Hive loads no hidden folder
	}
	staged, err := target.stage(mark)
	if err != nil {
		return err
	}
	for i := range im.parts {
		im.parts[i].Address = fsys.Address(target.fs, path.Join(staged, im.out.fileName("m", i)))
	}
	err = im.eachPart(ctx, func(ctx context.Context, p *part, conn source.Conn) (*tally, error) { return p.run(ctx, conn) })
	if err == nil && table != nil {
		err = table.create(ctx, im.total)
	}
	var moves []move
	switch {
	case err != nil:
	case im.window != nil && im.total.Rows == 0:
		im.note("No new rows detected since last import.")
	case loads:
		err = table.load(ctx, target, staged)
	case adds:
		added, failure := target.addition(staged)
		moves, err = im.leaveMark(target)
		moves, err = append(added, moves...), cmp.Or(failure, err)
	case im.has("merge-key") && target.exists:
		if staged, err = im.mergeOnto(ctx, target, staged); err != nil {
			break
		}
		fallthrough
	default:
		moves, err = target.replacement(staged)
	}
	if err != nil {
		return err
	}
	return im.commit(target, moves)
}

// commit makes the moves, and in a saved job keeps the new last value with them.
func (im *importer) commit(target *folder, moves []move) error {
	if im.job != nil && im.window != nil {
		return im.job.advance(im.window.next, target, moves)
	}
	return target.apply(moves)
}
