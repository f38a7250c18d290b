package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rowfold/rowfold/internal/testenv"
)

func TestWrongFiles(t *testing.T) {
	dir := t.TempDir()
	refused(t, filepath.Join(dir, "missing.db"), "there is no file")
	refused(t, filepath.Join(dir, "missing.sql"), "there is no file")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was created", left)
	}
	refused(t, dir, "not a SQLite database")
	refused(t, write(t, dir, "text.db", "id,name\n"), "text.db is not a SQLite database")
	refused(t, write(t, dir, "cut.db", "SQLite format 3\x00"+strings.Repeat("x", 200)), "cut.db", ".recover")
}

func TestScripts(t *testing.T) {
	dir, scratch := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	script := `-- A child comes before its parent.
		CREATE TABLE c (p REFERENCES p, v); CREATE TABLE p (id PRIMARY KEY);
		CREATE TRIGGER t AFTER INSERT ON c BEGIN INSERT INTO p VALUES (new.p); /*` + strings.Repeat(";", 2000) + `*/ SELECT 1; END;
		CREATE VIRTUAL TABLE words USING fts5(body); INSERT INTO words VALUES ('one');
		BEGIN; INSERT INTO c VALUES (1, "é;"), (2, '` + strings.Repeat(";", 5000) + `'); COMMIT; VACUUM;;
		/*` + strings.Repeat(" ", 5000) + `*/ DELETE FROM c` + strings.Repeat(" ", 5000) + `WHERE p = 2`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(script)
	must(t, err)
	for _, text := range []string{script, "\uFEFF" + strings.ReplaceAll(script, "\n", "\r\n"), strings.ReplaceAll(script, "\n", "\r"), wide} {
		s, got := ask(t, write(t, dir, "my #1?.v2.SQL", text), "SELECT group_concat(v) || (SELECT count(*) FROM p) || (SELECT body FROM words) FROM c")
		if s.Name != "my #1?.v2" || len(s.Tables) != 3 || got != "é;2one" {
			t.Errorf("database %s has %d tables and gives %q", s.Name, len(s.Tables), got)
		}
	}
	for text, want := range map[string]string{
		"CREATE TABLE a (n);\n\n-- why\nINSERT INTO b VALUES (1);":       "line 4: no such table: b",
		"CREATE TABLE a (n UNIQUE);\nINSERT INTO a VALUES (1), (1);":     "line 2: UNIQUE constraint failed",
		"CREATE TABLE a (n INT) ENGINE=InnoDB;":                          "SQLite's dialect",
		"BEGIN; CREATE TABLE a (n);":                                     "end it with COMMIT",
		"CREATE TABLE a (n);\n\x00CREATE TABLE b (n);":                   "line 2",
		"CREATE TABLE a (n);\nINSERT INTO a VALUES ('caf\xe9');":         "line 2 is not UTF-8",
		"ATTACH '" + filepath.Join(scratch, "other.db") + "' AS o":       "other files",
		"ATTACH '" + filepath.Join(scratch, "other") + "' || '.db' AS o": "other files",
		"VACUUM INTO '" + filepath.Join(scratch, "other.db") + "'":       "other files",
	} {
		refused(t, write(t, dir, "bad.sql", text), "bad.sql", want)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestFileIsLeftAsItWas(t *testing.T) {
	for _, mode := range []string{"DELETE", "WAL"} {
		d := testenv.SQLite(t)
		d.Exec("PRAGMA journal_mode = " + mode + "; CREATE TABLE a (n); INSERT INTO a VALUES (7)")
		must(t, d.DB.Close())
		before, err := os.ReadFile(d.URL)
		must(t, err)
		_, got := ask(t, "jdbc:sqlite:"+d.URL, "SELECT n FROM a")
		after, err := os.ReadFile(d.URL)
		must(t, err)
		if got != "7" || string(before) != string(after) {
			t.Errorf("%s: read %s, or the file changed", mode, got)
		}
	}
}
