package testenv

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// sample is a public database, as one engine loads it.
type sample struct {
	database string
	creates  bool     // the scripts create the database themselves
	scripts  []string // under databases/ in the sample data
}

var mysqlSamples = map[string]sample{
	"sakila":  {"sakila", true, []string{"sakila/mysql/sakila-mv-schema.sql", "sakila/mysql/sakila-mv-data.sql.gz"}},
	"chinook": {"Chinook", true, []string{"chinook/Chinook_MySql.sql"}},
	"ruoyi":   {"ruoyi", false, []string{"ruoyi/ry_20260319.sql"}},
}

var samples = map[Engine]map[string]sample{
	EngineMariaDB: mysqlSamples,
	EngineMySQL:   mysqlSamples,
	EnginePostgres: {
		"chinook": {"chinook", true, []string{"chinook/Chinook_PostgreSql.sql"}},
		"pagila":  {"pagila", false, []string{"pagila/pagila-schema.sql", "pagila/pagila-data.sql.gz"}},
	},
	EngineSQLite: {
		"sakila":  {"sakila.db", true, []string{"sakila/sqlite/sqlite-sakila-schema.sql", "sakila/sqlite/sqlite-sakila-data.sql.gz"}},
		"chinook": {"chinook.db", true, []string{"chinook/Chinook_Sqlite.sql"}},
	},
}

// HasSample reports whether the engine has a script for "sakila", "chinook", "pagila" or "ruoyi".
func HasSample(e Engine, name string) bool {
	_, ok := samples[e][name]
	return ok
}

// Sample returns a database from [SharedData], loaded on first use. All tests share it, so none may change it.
func Sample(t testing.TB, e Engine, name string) *Database {
	t.Helper()
	data := SharedData(t)
	s, ok := samples[e][name]
	if !ok {
		t.Fatalf("%s has no sample named %s", e, name)
	}
	dir := serverFile(t, "samples", string(e))
	if e == EngineSQLite {
		s.database = filepath.Join(dir, s.database)
	}
	check(t, os.MkdirAll(dir, 0o755))

	// Each package is tested in a process of its own. The lock file is empty until a load has finished.
	lock, err := os.OpenFile(filepath.Join(dir, name+".lock"), os.O_CREATE|os.O_RDWR, 0o644)
	check(t, err)
	defer lock.Close()
	check(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	info, err := lock.Stat()
	check(t, err)
	if info.Size() == 0 {
		s.load(t, e, filepath.Join(data, "databases"))
		_, err = lock.WriteString("loaded\n")
		check(t, err)
	}
	return e.open(t, s.database)
}

// load goes through the servers' own clients, as the scripts use their commands (DELIMITER, \c, COPY FROM stdin).
func (s sample) load(t testing.TB, e Engine, dir string) {
	t.Helper()
	var script strings.Builder
	for _, name := range s.scripts {
		script.Write(readScript(t, filepath.Join(dir, name)))
		script.WriteByte('\n')
	}
	if e == EngineSQLite {
		check(t, os.RemoveAll(s.database))
		e.open(t, s.database).Exec(script.String())
		return
	}
	client, args := string(e), []string(nil)
	if e == EnginePostgres {
		client = "psql"
		script.WriteString("ANALYZE;\n")
	}
	if !s.creates {
		server := e.open(t, "")
		server.Exec("DROP DATABASE IF EXISTS " + s.database)
		server.Exec("CREATE DATABASE " + s.database)
		args = []string{s.database}
	}
	run(t, strings.NewReader(script.String()), serverFile(t, "bin", client), args...)
}

func readScript(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	if filepath.Ext(path) == ".gz" {
		r, err := gzip.NewReader(bytes.NewReader(text))
		check(t, err)
		text, err = io.ReadAll(r)
		check(t, err)
	}
	return text
}
