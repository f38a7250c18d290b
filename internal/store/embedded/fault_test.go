package embedded_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/embedded"
	"github.com/rowfold/rowfold/internal/store/storetest"
)

var (
	must   = storetest.Must
	before = []storetest.Table{storetest.Small("kept", "old"), storetest.Small("dropped", "old")}
	after  = []storetest.Table{storetest.Small("kept", "new"), storetest.Small("added", "new")}
)

func local(dir string) store.Store { return embedded.New(fsys.Local(), dir) }

// tree lists all that is below a folder.
func tree(t *testing.T, dir string) (names []string) {
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		names = append(names, path)
		return err
	}))
	return names[1:]
}

// wantTidy checks that a folder holds nothing but a manifest, and one file for each of two tables.
func wantTidy(t *testing.T, dir string) {
	t.Helper()
	if names := tree(t, dir); len(names) != 1+2*3 {
		t.Fatalf("the store holds %q", names)
	}
}

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}

// hooked calls step before each change to the real file system, which does not happen if step fails.
type hooked struct {
	fsys.FS
	step func(what, path string) error
}

func (h hooked) then(what, path string, change func(string) error) error {
	if err := h.step(what, path); err != nil {
		return err
	}
	return change(path)
}

func (h hooked) MkdirAll(dir string) error  { return h.then("mkdir", dir, h.FS.MkdirAll) }
func (h hooked) Remove(path string) error   { return h.then("remove", path, h.FS.Remove) }
func (h hooked) SyncDir(dir string) error   { return h.then("sync", dir, h.FS.SyncDir) }
func (h hooked) SyncFile(path string) error { return h.then("sync", path, h.FS.SyncFile) }

func (h hooked) Rename(from, to string) error {
	if err := h.then("rename", to, func(string) error { return h.FS.Rename(from, to) }); err != nil {
		return err
	}
	return h.step("reply", to)
}

func (h hooked) Create(path string) (w fsys.Writer, err error) {
	err = h.then("create", path, func(string) error {
		w, err = h.FS.Create(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return hookedWriter{w, h, path}, nil
}

type hookedWriter struct {
	fsys.Writer
	files hooked
	path  string
}

func (w hookedWriter) Write(p []byte) (int, error) {
	if err := w.files.step("write", w.path); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}

// migrate copies a store, as the command does.
func migrate(ctx context.Context, from store.Reader, to store.Store, replace bool) (err error) {
	stage, err := to.Stage(ctx, replace)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.Abort()) }()
	m, err := store.Copy(ctx, from, stage)
	if err != nil {
		return err
	}
	if _, err := stage.Load(ctx, m); err != nil {
		return err
	}
	return stage.Commit(ctx)
}

func source(t *testing.T, tables ...storetest.Table) (store.Reader, string) {
	dir := localAddress(t)
	storetest.Commit(t, local(dir), false, tables...)
	return storetest.Open(t, local(dir)), dir
}

// eachStep runs a test for step 1, 2 and so on until it reports that there is no such step, both for a
// new store and for one that is replaced.
func eachStep(t *testing.T, test func(t *testing.T, step int, root, dir string, replace bool) (reached bool)) {
	t.Parallel()
	for _, replace := range []bool{false, true} {
		for step := 1; ; step++ {
			root := t.TempDir()
			dir := filepath.Join(root, "new", "shop.rowfold")
			if replace {
				storetest.Commit(t, local(dir), false, before...)
			}
			if !test(t, step, root, dir, replace) {
				if step < 10 {
					t.Fatalf("only %d steps were tried", step)
				}
				break
			}
		}
	}
}

// state checks that a store is whole, and reports whether it is the new one.
func state(t *testing.T, dir string, replace bool) (isNew bool) {
	t.Helper()
	r, err := local(dir).Open(t.Context())
	if !replace && errors.Is(err, store.ErrNotFound) {
		return false
	}
	must(t, err)
	if r.Manifest().Table("added") == nil {
		storetest.Holds(t, r, before...)
		return false
	}
	storetest.Holds(t, r, after...)
	return true
}

func TestFullDiskOrInterruptAtEachStep(t *testing.T) {
	from, _ := source(t, after...)
	eachStep(t, func(t *testing.T, step int, root, dir string, replace bool) (reached bool) {
		for _, interrupt := range []bool{true, false} {
			was := tree(t, root)
			ctx, cancel := context.WithCancel(t.Context())
			var steps atomic.Int32
			err := migrate(ctx, from, embedded.New(hooked{fsys.Local(), func(what, _ string) error {
				if what == "remove" || int(steps.Add(1)) < step {
					return nil
				}
				if cancel(); interrupt {
					return nil
				}
				return syscall.ENOSPC
			}}, dir), replace)
			cancel()
			if state(t, dir, replace) {
				must(t, os.RemoveAll(filepath.Dir(dir)))
				if replace {
					storetest.Commit(t, local(dir), false, before...)
				}
			} else if now := tree(t, root); err == nil || !slices.Equal(now, was) {
				t.Fatalf("step %d gave %v and left %q", step, err, now)
			}
			if reached = int(steps.Load()) >= step; reached && !interrupt && err == nil {
				t.Fatalf("a failure at step %d went unreported", step)
			}
		}
		return reached
	})
}

// TestMain also serves as the process that TestKillAtEachStep has kill itself.
func TestMain(m *testing.M) {
	var step int32
	var from, to string
	if n, _ := fmt.Sscanf(os.Getenv("ROWFOLD_TEST_KILL"), "%d %q %q", &step, &from, &to); n == 0 {
		os.Exit(m.Run())
	}
	var steps atomic.Int32
	r, err := local(from).Open(context.Background())
	if err == nil {
		err = migrate(context.Background(), r, embedded.New(hooked{fsys.Local(), func(string, string) error {
			if steps.Add(1) == step {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
			return nil
		}}, to), true)
	}
	if err != nil {
		fmt.Println(err)
	}
}

func TestKillAtEachStep(t *testing.T) {
	from, fromDir := source(t, after...)
	eachStep(t, func(t *testing.T, step int, _, dir string, replace bool) bool {
		victim := exec.Command(os.Args[0])
		victim.Env = append(os.Environ(), fmt.Sprintf("ROWFOLD_TEST_KILL=%d %q %q", step, fromDir, dir))
		out, err := victim.CombinedOutput()
		if len(out) > 0 {
			t.Fatalf("step %d: %s", step, out)
		}
		must(t, migrate(t.Context(), from, local(dir), state(t, dir, replace) || replace))
		storetest.Holds(t, storetest.Open(t, local(dir)), after...)
		wantTidy(t, dir)
		return err != nil
	})
}

func TestCommitOrder(t *testing.T) {
	from, _ := source(t, after...)
	_, dir := source(t, before...)
	var mutex sync.Mutex
	var log []string
	must(t, migrate(t.Context(), from, embedded.New(hooked{fsys.Local(), func(what, path string) error {
		mutex.Lock()
		defer mutex.Unlock()
		log = append(log, what+" "+path)
		return nil
	}}, dir), true))
	rename := slices.Index(log, "rename "+dir+"/rowfold.manifest")
	for _, path := range append(tree(t, dir), dir) {
		if !strings.HasSuffix(path, ".manifest") && !slices.Contains(log[:rename], "sync "+path) {
			t.Errorf("%s is not synced before the commit", path)
		}
	}
	if first := slices.IndexFunc(log, func(s string) bool { return strings.HasPrefix(s, "remove") }); first < rename || log[first-1] != "sync "+dir {
		t.Errorf("old files go before the commit is synced: %q", log)
	}
}

func TestOthersFilesAreLeftAlone(t *testing.T) {
	root := t.TempDir()
	notes := filepath.Join(root, "kept", "plain", "notes.hfile")
	must(t, errors.Join(os.MkdirAll(filepath.Dir(notes), 0o700), os.WriteFile(notes, nil, 0o600)))
	was := tree(t, root)
	for _, target := range []string{root, notes, notes + "/below"} {
		if _, err := local(target).Stage(t.Context(), true); !errors.Is(err, store.ErrExists) {
			t.Errorf("staging in %s: got %v", target, err)
		}
		if _, err := local(target).Open(t.Context()); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("opening %s: got %v", target, err)
		}
	}
	if now := tree(t, root); !slices.Equal(now, was) {
		t.Errorf("the folder now holds %q", now)
	}

	empty := t.TempDir()
	stage, _ := storetest.Load(t, local(empty), false, before...)
	must(t, stage.Abort())
	if names := tree(t, empty); len(names) > 0 {
		t.Errorf("an empty folder now holds %q", names)
	}

	_, dir := source(t, before...)
	notes = filepath.Join(dir, "dropped", "plain", "notes.hfile")
	must(t, os.WriteFile(notes, nil, 0o600))
	storetest.Commit(t, local(dir), true, after...)
	must(t, os.Remove(notes))
}

func TestRacingRuns(t *testing.T) {
	t.Parallel()
	old, _ := source(t, before...)
	fresh, _ := source(t, after...)
	for range 20 {
		_, dir := source(t, before...)
		var group sync.WaitGroup
		for _, from := range []store.Reader{old, fresh, old, fresh} {
			group.Go(func() {
				for range 3 {
					_ = migrate(t.Context(), from, local(dir), true) // most give way
				}
			})
		}
		group.Wait()
		state(t, dir, true)
	}
}

func TestRunTakenForDeadCannotCommit(t *testing.T) {
	dir := localAddress(t)
	paused := local(dir)
	stage, _ := storetest.Load(t, paused, false, before...)
	must(t, paused.Close())
	storetest.Commit(t, local(dir), false, after...)
	if stage.Commit(t.Context()) == nil {
		t.Error("both runs committed")
	}
	must(t, stage.Abort())
	storetest.Holds(t, storetest.Open(t, local(dir)), after...)
	wantTidy(t, dir)
}

func TestRunTakenForDeadSparesItsHeir(t *testing.T) {
	dir := localAddress(t)
	paused := local(dir)
	first, staged := storetest.Load(t, paused, false, after...)
	for _, table := range staged.Manifest().Tables {
		c := store.Checkpoint{Table: table.Name, Files: table.Ranges[0].Files}
		must(t, c.Write(fsys.Local(), dir+"/rowfold."+strings.Repeat("0", 12)+"."+table.Name, func(table string, f store.File) string {
			return filepath.Join(dir, table, f.Family, f.Name)
		}))
	}
	must(t, paused.Close())
	heir, err := local(dir).Stage(t.Context(), false)
	must(t, err)
	_, err = heir.Load(t.Context(), staged.Manifest())
	must(t, errors.Join(err, first.Abort(), heir.Commit(t.Context())))
	storetest.Holds(t, storetest.Open(t, local(dir)), after...)
}

func TestReaderAcrossReplace(t *testing.T) {
	r, dir := source(t, before...)
	storetest.Commit(t, local(dir), true, after...)
	_, err := storetest.Scan(t, r, "kept", "plain", store.KeyRange{})
	wantMessage(t, err, "was replaced while it was being read")
}

func TestDamagedStore(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"missing": os.Remove,
		"cut":     func(path string) error { return os.Truncate(path, 100) },
		"flipped": func(path string) error {
			data, err := os.ReadFile(path)
			data[50] ^= 1
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		},
	} {
		r, dir := source(t, before...)
		path := filepath.Join(dir, "kept", "plain", r.Manifest().Table("kept").Ranges[0].Files[0].Name)
		must(t, spoil(path))
		_, scanErr := storetest.Scan(t, r, "kept", "plain", store.KeyRange{})
		_, getErr := r.Get(t.Context(), "kept", [][]byte{[]byte("row old")})
		for _, err := range []error{scanErr, getErr} {
			if wantMessage(t, err, path); !errors.Is(err, store.ErrDamaged) {
				t.Errorf("a %s file gave %v", name, err)
			}
		}
	}

	_, dir := source(t, before...)
	must(t, os.Truncate(filepath.Join(dir, "rowfold.manifest"), 70))
	if _, err := local(dir).Open(t.Context()); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("a cut manifest gave %v", err)
	}
	stage, _ := storetest.Load(t, local(dir), true, after...)
	must(t, stage.Abort())
	wantTidy(t, dir)
	storetest.Commit(t, local(dir), true, after...)
	wantTidy(t, dir)
}

func TestCopy(t *testing.T) {
	t.Parallel()
	tables := storetest.Awkward()
	files, _ := source(t, tables...)
	cellsOnly := struct{ store.Reader }{files}
	for _, from := range []store.Reader{files, cellsOnly} {
		to := embedded.New(connect(t, hdfsAddress(t)))
		must(t, migrate(t.Context(), from, to, false))
		copied := storetest.Open(t, to)
		storetest.Holds(t, copied, tables...)
		for n, r := range copied.Manifest().Tables[0].Ranges {
			if want := files.Manifest().Tables[0].Ranges[n].Files; !slices.EqualFunc(r.Files, want, func(a, b store.File) bool {
				b.Name = a.Name
				return a == b
			}) {
				t.Errorf("range %d has %+v, want %+v", n, r.Files, want)
			}
		}
		must(t, to.Close())
	}
	storetest.Holds(t, files, tables...)
}

// counted counts the files that are opened, and those still open.
type counted struct {
	fsys.FS
	opened, open int
}

type countedReader struct {
	fsys.Reader
	files *counted
}

func (c *counted) Open(path string) (fsys.Reader, error) {
	c.opened, c.open = c.opened+1, c.open+1
	r, err := c.FS.Open(path)
	return countedReader{r, c}, err
}

func (r countedReader) Close() error {
	r.files.open--
	return r.Reader.Close()
}

func TestReadsOpenOnlyWhatTheyNeed(t *testing.T) {
	table := storetest.Table{Name: "t", Splits: []string{"b", "c", "d"}, Families: map[string][]cell.Cell{}}
	for _, key := range []string{"a", "b", "b2", "c", "d"} {
		table.Families["plain"] = append(table.Families["plain"], storetest.Cell(key, "q", 1, key))
	}
	_, dir := source(t, table)
	files := &counted{FS: fsys.Local()}
	r := storetest.Open(t, embedded.New(files, dir))
	_, err := r.Get(t.Context(), "t", [][]byte{[]byte("b2"), []byte("b")})
	must(t, err)
	_, err = storetest.Scan(t, r, "t", "plain", store.KeyRange{Start: []byte("b2"), Stop: []byte("d")})
	must(t, err)
	if want := 1 + 1 + 2; files.opened != want || files.open != 0 {
		t.Errorf("%d files were opened and %d are open, want %d and none", files.opened, files.open, want)
	}
}
