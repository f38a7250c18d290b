//go:build differential

package sqoop_test

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowfold/rowfold/internal/format/avro"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
	"github.com/rowfold/rowfold/internal/testenv"
)

var only = flag.String("cases", "", "run only the cases whose names match this regular expression")

// differential is command lines that Sqoop and rowfold each run, with a folder of their own. Their exit
// statuses, standard output, files and HBase cells must be the same, unless a reason is given.
//
// In a line, backticks enclose an argument with spaces. {sakila}, {chinook}, {my}, {pg} and {untouched} are the flags that
// reach a database, {dir} is the folder, {own} is a name of its own for a table, and {zk} names the cluster.
type differential struct {
	name  string
	lines []string
	files map[string]string // in the folder at the start
	// differs is the reason for an intended difference, and ours a text that rowfold's result or log must then hold.
	differs, ours string
}

func TestDifferential(t *testing.T) {
	t.Setenv("TZ", "UTC")
	time.Local = time.UTC
	root, cluster, my, pg := t.TempDir(), testenv.HBase(t), testenv.MariaDB(t), testenv.Postgres(t)
	t.Setenv("ROWFOLD_JOBS", filepath.Join(root, "jobs"))
	my.Exec(mysqlTypes + awkward)
	pg.Exec(postgresTypes + awkward)
	untouched := testenv.Postgres(t)
	untouched.Exec(awkward)
	shared := []string{
		"{sakila}", account(t, testenv.Sample(t, testenv.EngineMariaDB, "sakila")), "{chinook}", account(t, testenv.Sample(t, testenv.EnginePostgres, "chinook")),
		"{my}", account(t, my), "{pg}", account(t, pg), "{untouched}", account(t, untouched), "{zk}", zooKeeper(t, cluster),
	}
	cases := slices.DeleteFunc(slices.Concat(importCases, exportCases), func(c differential) bool { return !regexp.MustCompile(*only).MatchString(c.name) })
	own := func(side string, i int) string { return fmt.Sprint(cluster.Name, "_", side, i) }
	prepare := func(side string, i int) (dir string, fill func(string) string) {
		dir = filepath.Join(root, side, fmt.Sprint(i))
		fill = strings.NewReplacer(append([]string{"{dir}", dir, "{own}", own(side, i)}, shared...)...).Replace
		must(t, os.MkdirAll(dir, 0o755))
		for name, text := range cases[i].files {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		return dir, fill
	}
	stepDir := func(i, step int) string { return filepath.Join(root, "steps", fmt.Sprint(i, "-", step)) }

	var commands strings.Builder
	for i, c := range cases {
		_, fill := prepare("sqoop", i)
		for step, line := range c.lines {
			args := words(fill(line))
			// Hadoop's local runner may start a task before it has handed over the password.
			if url, password := slices.Index(args, "--connect")+1, slices.Index(args, "--password")+1; url > 0 && password > 0 {
				args[url] += "&password=" + args[password]
			}
			if strings.HasPrefix(args[0], "import") || args[0] == "export" {
				args = slices.Insert(args, slices.Index(append(args, "--"), "--"), "--bindir", stepDir(i, step), "--outdir", stepDir(i, step)+"/java")
			}
			fmt.Fprintf(&commands, "%s\t%s\n", stepDir(i, step), strings.Join(args, "\t"))
		}
	}
	must(t, os.WriteFile(filepath.Join(root, "commands"), []byte(commands.String()), 0o600))
	sqoopLog, err := exec.CommandContext(t.Context(), "testdata/run-sqoop", root).CombinedOutput()
	if err != nil {
		t.Fatalf("running Sqoop: %v\n%s", err, sqoopLog)
	}
	t.Logf("%d command lines in %d cases", strings.Count(commands.String(), "\n"), len(cases))

	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			dir, fill := prepare("rowfold", i)
			var theirs, ours []string
			var log string
			for step, line := range c.lines {
				status, err := os.ReadFile(stepDir(i, step) + "/status")
				must(t, err)
				printed, err := os.ReadFile(stepDir(i, step) + "/stdout")
				must(t, err)
				theirs = append(append(theirs, fmt.Sprint("succeeded: ", string(status) == "0")), strings.Split(string(printed), "\n")...)
				stdout, logged, ok := runLine(t, fill(line))
				ours, log = append(append(ours, fmt.Sprint("succeeded: ", ok)), strings.Split(stdout, "\n")...), log+logged
			}
			if strings.HasPrefix(c.lines[0], "list-") || strings.HasPrefix(c.lines[0], "import-all") { // Sqoop takes tables in no order
				slices.Sort(theirs)
				slices.Sort(ours)
			}
			theirs, ours = append(theirs, contents(t, filepath.Join(root, "sqoop", fmt.Sprint(i)))...), append(ours, contents(t, dir)...)
			if strings.Contains(c.lines[0], "--hbase-table") {
				theirs = append(theirs, cells(t, cluster, rpc.Table{Namespace: "default", Name: own("sqoop", i)})...)
				ours = append(ours, cells(t, cluster, rpc.Table{Namespace: "default", Name: own("rowfold", i)})...)
			}
			at := 0
			for at < min(len(theirs), len(ours)) && theirs[at] == ours[at] {
				at++
			}
			_, theirLog, _ := strings.Cut(string(sqoopLog), "running "+stepDir(i, 0)+"\n")
			theirLog, _, _ = strings.Cut(theirLog, "running "+stepDir(i+1, 0))
			theirLog = regexp.MustCompile(`(?m)^(\t|Note: |WARN ).*\n`).ReplaceAllString(theirLog, "")
			switch same := slices.Equal(theirs, ours); {
			case c.differs != "" && (same || !strings.Contains(strings.Join(ours, "\n")+log, c.ours)):
				t.Errorf("rowfold should differ, with %q; it gives %.900q\n%s", c.ours, strings.Join(ours, "\n"), log)
			case c.differs == "" && !same:
				t.Errorf("line %d differs:\nSqoop   %.2000q\nrowfold %.2000q\n%s\n%.900s", at, append(theirs, "")[at], append(ours, "")[at], log, theirLog)
			case c.differs == "" && slices.Contains(ours, "succeeded: false") != strings.HasPrefix(c.name, "refuses"):
				t.Errorf("both give %q\n%s\n%.900s", ours[0], log, theirLog)
			}
		})
	}
}

// contents lists the files under a folder that Hadoop would see, with their schemas and their records.
func contents(t *testing.T, dir string) (lines []string) {
	var parquetRows []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		// Sqoop marks success only for some formats.
		if err != nil || entry.IsDir() || strings.Contains("/"+name, "/.") || strings.Contains("/"+name, "/_") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		var text io.Reader = bytes.NewReader(data)
		switch filepath.Ext(name) {
		case ".parquet": // their names are random
			columns, rows := typedRows(t, filepath.Join(dir, name))
			parquetRows = append(append(parquetRows, filepath.Dir(name)+" has "+columns), rows...)
			return nil
		case ".avro":
			header, err := avro.Open(text)
			must(t, err)
			var schema any
			must(t, json.Unmarshal(header.Schema, &schema))
			_, rows := typedRows(t, filepath.Join(dir, name))
			lines = append(append(lines, name), strings.Split(fmt.Sprint(schema), "] map[")...)
			lines = append(lines, slices.Sorted(slices.Values(rows))...)
			return nil
		case ".gz":
			text, err = gzip.NewReader(text)
		case ".bz2":
			text = bzip2.NewReader(text)
		case ".deflate":
			text, err = zlib.NewReader(text)
		}
		must(t, err)
		data, err = io.ReadAll(text)
		lines = append(append(lines, name), slices.Sorted(strings.SplitAfterSeq(string(data), "\n"))...)
		return err
	}))
	slices.Sort(parquetRows)
	return append(lines, parquetRows...)
}
