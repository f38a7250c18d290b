package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// build runs a script into a new database in a temporary folder.
func (db *database) build(ctx context.Context, path string) error {
	script, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if script, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), script); err != nil {
		return err
	}
	if db.scratch, err = os.MkdirTemp("", "rowfold-script-"); err != nil {
		return err
	}
	if db.path, err = filepath.Abs(filepath.Join(db.scratch, "script.db")); err != nil {
		return err
	}
	c, err := dial(ctx, db.path, "_pragma=journal_mode(memory)&_pragma=synchronous(off)&_pragma=foreign_keys(off)&_pragma=locking_mode(exclusive)")
	if err != nil {
		return err
	}
	return errors.Join(c.run(ctx, string(script)), c.Close())
}

// run runs a script, which may touch no other file.
func (c *conn) run(ctx context.Context, script string) error {
	if !strings.Contains(script, "\n") { // SQLite would let the first comment run to the end
		script = strings.ReplaceAll(script, "\r", "\n")
	}
	number := 0
	for line := range strings.Lines(script) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return fmt.Errorf("line %d is not UTF-8 text; save the script as that", number)
		}
	}
	c.db.SetInterrupt(ctx)
	if _, err := c.db.Config(sqlite3.DBCONFIG_DQS_DML, true); err != nil {
		return err
	}
	rest := script
	err := c.db.SetAuthorizer(func(action sqlite3.AuthorizerActionCode, file, _, _, _ string) sqlite3.AuthorizerReturnCode {
		// A plain VACUUM attaches a database without a name.
		if action == sqlite3.AUTH_ATTACH && (file != "" || !strings.ContainsAny(skipComments(rest)[:1], "Vv")) {
			return sqlite3.AUTH_DENY
		}
		return sqlite3.AUTH_OK
	})
	for err == nil && rest != "" {
		var next string
		if next, err = c.runFirst(rest); err == nil {
			rest = next
		}
	}
	if err != nil {
		line := 1 + strings.Count(script[:len(script)-len(skipComments(rest))], "\n")
		return fmt.Errorf("line %d: %w%s", line, explain(ctx, err), advice(err))
	}
	if !c.db.GetAutocommit() {
		return errors.New("the script ends inside a transaction, so it may be cut short; end it with COMMIT")
	}
	return nil
}

// runFirst runs the first statement of a script and returns the rest. The driver copies all the text
// that it is given, so it gets no more than is likely to hold one statement.
func (c *conn) runFirst(script string) (rest string, err error) {
	for size := 1 << 10; ; size *= 4 {
		window := script[:min(size, len(script))]
		statement, tail, err := c.db.Prepare(window)
		if len(window) < len(script) && (err != nil || tail == "") {
			_ = statement.Close() // the window may have cut it short
			continue
		}
		if err != nil || statement == nil {
			return "", err
		}
		return script[len(window)-len(tail):], errors.Join(statement.Exec(), statement.Close())
	}
}

func advice(err error) string {
	switch {
	case errors.Is(err, sqlite3.AUTH):
		return "; a script may not open other files"
	case errors.Is(err, sqlite3.ERROR):
		return "; a .sql source must be in SQLite's dialect, so load a dump of MySQL or PostgreSQL into its server and give that address"
	}
	return ""
}

func skipComments(sql string) string {
	for {
		switch sql = strings.TrimLeft(sql, " \t\r\n;"); {
		case strings.HasPrefix(sql, "--"):
			_, sql, _ = strings.Cut(sql, "\n")
		case strings.HasPrefix(sql, "/*"):
			_, sql, _ = strings.Cut(sql, "*/")
		default:
			return sql
		}
	}
}
