package testenv

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"       // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib"       // registers "pgx"
	_ "github.com/ncruces/go-sqlite3/driver" // registers "sqlite3"
)

// Engine names a kind of database.
type Engine string

// The engines that rowfold reads.
const (
	EngineMariaDB  Engine = "mariadb"
	EngineMySQL    Engine = "mysql"
	EnginePostgres Engine = "postgres"
	EngineSQLite   Engine = "sqlite"
)

// Engines lists every engine, for tests that loop over them.
var Engines = []Engine{EngineMariaDB, EngineMySQL, EnginePostgres, EngineSQLite}

// Database is one database, open as its server's administrator.
type Database struct {
	Engine Engine
	Name   string  // on a server, the name of the database
	URL    string  // the address that rowfold takes, password included; for SQLite, a path
	DB     *sql.DB // through a driver that is independent of rowfold's readers

	t testing.TB
}

// MariaDB returns an empty MariaDB database; see [Engine.New].
func MariaDB(t testing.TB, options ...string) *Database {
	t.Helper()
	return EngineMariaDB.New(t, options...)
}

// MySQL returns an empty MySQL database; see [Engine.New].
func MySQL(t testing.TB, options ...string) *Database {
	t.Helper()
	return EngineMySQL.New(t, options...)
}

// Postgres returns an empty PostgreSQL database, which sorts text as ICU's en-US does; see [Engine.New].
func Postgres(t testing.TB, options ...string) *Database {
	t.Helper()
	return EnginePostgres.New(t, options...)
}

// SQLite returns an empty SQLite file, which does not enforce foreign keys.
func SQLite(t testing.TB) *Database {
	t.Helper()
	return EngineSQLite.New(t)
}

// New returns an empty database that is dropped when the test ends. Options follow the name in CREATE DATABASE.
func (e Engine) New(t testing.TB, options ...string) *Database {
	t.Helper()
	if e == EngineSQLite {
		d := e.open(t, filepath.Join(t.TempDir(), "test.db"))
		d.Exec("PRAGMA user_version = 0") // writes the file's header
		return d
	}
	server, name := e.open(t, ""), freshName()
	server.Exec("CREATE DATABASE " + name + " " + strings.Join(options, " "))
	t.Cleanup(func() {
		if e == EnginePostgres {
			server.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		} else {
			server.Exec("SET lock_wait_timeout = 30; DROP DATABASE " + name)
		}
	})
	return e.open(t, name)
}

// open connects to a database, or to the server as a whole if name is empty.
func (e Engine) open(t testing.TB, name string) *Database {
	t.Helper()
	d := &Database{Engine: e, Name: name, URL: name, t: t}
	if e != EngineSQLite {
		d.URL = setting(t, "ROWFOLD_"+strings.ToUpper(string(e))) + name
	}
	var err error
	d.DB, err = sql.Open(e.driver(t, d.URL))
	check(t, err)
	t.Cleanup(func() { check(t, d.DB.Close()) })
	if err := d.DB.PingContext(t.Context()); err != nil {
		t.Fatalf("%s does not answer: %v\n%s", e, err, advice)
	}
	return d
}

// driver turns rowfold's address into the arguments of sql.Open.
func (e Engine) driver(t testing.TB, address string) (name, source string) {
	switch e {
	case EngineSQLite:
		return "sqlite3", "file:" + (&url.URL{Path: address}).EscapedPath() +
			"?_pragma=busy_timeout(30000)&_pragma=foreign_keys(0)&_pragma=synchronous(0)"
	case EnginePostgres:
		return "pgx", address + "?sslmode=disable"
	default:
		u := parseURL(t, address)
		return "mysql", fmt.Sprintf("%s@tcp(%s)%s?multiStatements=true", u.User, u.Host, u.Path)
	}
}

// Exec runs a script of any number of statements, which must succeed. PostgreSQL runs it as one transaction.
func (d *Database) Exec(script string) {
	d.t.Helper()
	if _, err := d.DB.ExecContext(context.Background(), script); err != nil {
		d.t.Fatalf("%s: %v\nin: %.500s", d.Engine, err, script)
	}
}

// Account is a login with few rights.
type Account struct {
	User, Password string
	URL            string // the database's address under this login
}

// Account creates a login on the database's server, which is dropped when the test ends. Each grant is what stands
// between GRANT and TO: "SELECT ON *" (MySQL: this database), "RELOAD ON *.*", "SELECT ON ALL TABLES IN SCHEMA public".
func (d *Database) Account(grants ...string) Account {
	d.t.Helper()
	a := Account{User: freshName(), Password: rand.Text()}
	create, drop := "CREATE USER %s IDENTIFIED BY '%s'", "DROP USER %s"
	if d.Engine == EnginePostgres {
		create, drop = "CREATE USER %s PASSWORD '%s'", "DROP OWNED BY %[1]s CASCADE; DROP USER %[1]s"
	}
	d.Exec(fmt.Sprintf(create, a.User, a.Password))
	d.t.Cleanup(func() { d.Exec(fmt.Sprintf(drop, a.User)) })
	for _, grant := range grants {
		d.Exec("GRANT " + grant + " TO " + a.User)
	}
	u := parseURL(d.t, d.URL)
	u.User = url.UserPassword(a.User, a.Password)
	a.URL = u.String()
	return a
}
