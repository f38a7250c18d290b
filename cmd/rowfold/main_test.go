package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rowfold/rowfold/internal/testenv"
)

// The tests run their own binary as the command.
const asCommand = "ROWFOLD_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// shell is a user in an empty folder.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.Symlink(self, filepath.Join(bin, "rowfold")); err != nil {
		t.Fatal(err)
	}
	return &shell{T: t, dir: t.TempDir(), env: append(os.Environ(),
		asCommand+"=1", "PATH="+bin+":"+os.Getenv("PATH"), "SCHOOL="+filepath.Join(testenv.Root(), "examples/school.sql"))}
}

func (s *shell) command(line string) (cmd *exec.Cmd, stdout, stderr *bytes.Buffer) {
	cmd, stdout, stderr = exec.CommandContext(context.Background(), "bash", "-c", line), &bytes.Buffer{}, &bytes.Buffer{}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.env, stdout, stderr
	return cmd, stdout, stderr
}

// run runs a command line, which must end with this status and print each of the parts.
func (s *shell) run(status int, line string, parts ...string) (stdout string) {
	s.Helper()
	cmd, out, errs := s.command(line)
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.Fatal(err)
	}
	all := out.String() + errs.String()
	if cmd.ProcessState.ExitCode() != status {
		s.Fatalf("%s\nended with %d, not %d:\n%s", line, cmd.ProcessState.ExitCode(), status, all)
	}
	for _, part := range parts {
		if !strings.Contains(all, part) {
			s.Errorf("%s\ndid not print %q:\n%s", line, part, all)
		}
	}
	return out.String()
}

func (s *shell) leftNothing() {
	s.Helper()
	if left, _ := os.ReadDir(s.dir); len(left) > 0 {
		s.Errorf("%v was left behind", left)
	}
}

func TestFirstSteps(t *testing.T) {
	s := newShell(t)
	s.run(0, `rowfold migrate $SCHOOL`, "10 rows of 3 tables in school.rowfold, read back and verified", "school:exam")
	asColumns := s.run(0, `rowfold get school.rowfold school 78`, `"exam":[{"id":1,`, `{"id":2,`)
	s.run(0, `rowfold get school.rowfold school 78 --cells`, `"row":"0000000078","family":"exam","qualifier":"0000000002#passed","timestamp":1,"value":"41"`)
	s.run(0, `rowfold verify $SCHOOL school.rowfold`, "equals")
	s.run(1, `rowfold migrate $SCHOOL`, "exists", "--replace")

	s.run(0, `rowfold migrate $SCHOOL school.rowfold/ --fold VERSIONS --replace`, "versions")
	if asVersions := s.run(0, `rowfold get school.rowfold school 78`); asVersions != asColumns {
		t.Errorf("as versions, school 78 is %s", asVersions)
	}
	s.run(0, `rowfold unfold school.rowfold exam | wc -l`, "4")
	s.run(1, `sed 's/35, 5/36, 4/' $SCHOOL >new.sql; rowfold verify new.sql school.rowfold`, "changed  exam: id = 1 (passed, failed)")

	s.run(0, `rowfold plan $SCHOOL -o plan.yaml && sed -i.old 's/fold: columns/fold: rows/' plan.yaml`)
	var summary struct {
		Verified bool
		Tables   []struct{ Name, Fold string }
	}
	if err := json.Unmarshal([]byte(s.run(0, `rowfold migrate $SCHOOL rows.rowfold --plan plan.yaml --json`)), &summary); err != nil {
		t.Fatal(err)
	}
	if last := summary.Tables[len(summary.Tables)-1]; !summary.Verified || last.Name != "exam" || last.Fold != "rows" {
		t.Errorf("the summary is %+v", summary)
	}
}

func TestBadInput(t *testing.T) {
	s, db := newShell(t), testenv.SQLite(t)
	db.Exec(`CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)`)
	s.env = append(s.env, "DB="+db.URL)
	s.run(2, `rowfold migrate`, "SOURCE")
	s.run(2, `rowfold migrat x`, "migrate")
	s.run(2, `rowfold migrate $SCHOOL --fold sideways`, "columns, versions, rows")
	s.run(2, `rowfold migrate $SCHOOL --fold rows --plan p.yaml`, "--fold and --plan exclude one another")
	s.run(2, `rowfold get school.rowfold school -1`, "put -- before")
	s.run(1, `rowfold migrate $SCHOOL --plan <(rowfold plan $SCHOOL | grep -v "name: language")`, "school.language is not mapped")
	s.run(1, `rowfold migrate $SCHOOL --plan <(rowfold plan $SCHOOL | sed "s/type: text/type: int/")`, "cannot change that")
	s.run(2, `rowfold migrate $SCHOOL -m 0`, "from 1 to")
	s.run(2, `rowfold migrate $SCHOOL --memory lots`, "512MB")
	s.run(2, `rowfold migrate $SCHOOL --memory 64`, "unit")
	s.run(2, `rowfold migrate $SCHOOL --max-rate fast`, "20MB")
	s.run(2, `rowfold migrate $SCHOOL --max-rate 5m`, "Mrows")
	s.run(1, `rowfold migrate $SCHOOL --tables school,pupil`, `"pupil"`, "exam_type")
	s.run(1, `rowfold migrate $SCHOOL out`, "NAME.rowfold")
	s.run(1, `rowfold migrate missing.db`, "missing.db")
	s.run(1, `rowfold migrate postgres://app@127.0.0.1:1/shop`, "127.0.0.1:1")
	s.run(1, `rowfold migrate $SCHOOL --plan <(printf 'tables:\n- name: school\n  children:\n  - table: exam\n    fold: column\n')`, "line 5", `"column"`)
	s.run(1, `rowfold get none.rowfold school 78`, "none.rowfold")
	s.run(1, `ulimit -f 2; rowfold migrate $DB full.rowfold`, "full.rowfold")
	s.leftNothing()

	s.run(0, `rowfold migrate $SCHOOL`)
	s.run(1, `ulimit -f 2; rowfold migrate $DB school.rowfold --replace`)
	s.run(0, `rowfold verify $SCHOOL school.rowfold`)
	s.run(1, `rowfold get school.rowfold school 78 5`, "Hillside", "no row with the key 5")
	s.run(1, `rowfold get school.rowfold school x`, "school.id", "not an integer")
	s.run(1, `rowfold scan school.rowfold pupil`, `"pupil"`)
	s.run(1, `rm school.rowfold/school/exam/*; rowfold get school.rowfold school 78`, "damaged")
}

func TestPasswordsShowNowhere(t *testing.T) {
	for _, engine := range []testenv.Engine{testenv.EngineMariaDB, testenv.EnginePostgres} {
		s, db := newShell(t), engine.New(t)
		db.Exec(`CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)`)
		account := db.Account(map[testenv.Engine]string{testenv.EngineMariaDB: "SELECT ON *", testenv.EnginePostgres: "SELECT ON t"}[engine])
		wrong, err := url.Parse(account.URL)
		if err != nil {
			t.Fatal(err)
		}
		wrong.User = url.UserPassword(account.User, account.Password+"2")
		s.env = append(s.env, "RIGHT="+account.URL, "WRONG="+wrong.String())
		s.run(1, `rowfold migrate "$WRONG" >>log 2>&1`)
		s.run(1, `rowfold migrate $SCHOOL "$RIGHT" >>log 2>&1`)
		s.run(2, `rowfold "$RIGHT" >>log 2>&1`)
		s.run(0, `rowfold migrate "$RIGHT" --json >>log 2>&1 && rowfold plan "$RIGHT" -o plan.yaml && cat log`, "password")
		err = filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(account.Password)) {
				t.Errorf("%s holds the password:\n%s", path, text)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// pages makes a database of 1 MiB values, and one of 20 MiB.
func pages(t *testing.T, n string) string {
	t.Helper()
	db := testenv.Postgres(t)
	db.Exec(`
		CREATE TABLE page (id int PRIMARY KEY, html text);
		INSERT INTO page SELECT g, repeat(md5(g::text), 32768) FROM generate_series(1, ` + n + `) g;
		INSERT INTO page VALUES (0, repeat('x', 20971520))`)
	return db.URL
}

func TestInterruptLeavesNothing(t *testing.T) {
	s := newShell(t)
	cmd, _, stderr := s.command(`exec rowfold migrate '` + pages(t, "200") + `' pages.rowfold --compression gzip`)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if files, _ := filepath.Glob(filepath.Join(s.dir, "*", "page", "page", "*")); files != nil {
			break
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("it ended with %v: %s", err, stderr)
	}
	s.leftNothing()
}
