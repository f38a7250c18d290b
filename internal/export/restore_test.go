package export_test

import (
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/export"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/testenv"
)

func TestRestoreChecksKeysToOtherTables(t *testing.T) {
	t.Parallel()
	for _, engine := range []testenv.Engine{testenv.EngineMariaDB, testenv.EngineMySQL} {
		db := engine.New(t)
		db.Exec(`CREATE TABLE office (id int PRIMARY KEY); INSERT INTO office VALUES (1);
			CREATE TABLE staff (id int PRIMARY KEY, boss int, office int, FOREIGN KEY (boss) REFERENCES staff (id), FOREIGN KEY (office) REFERENCES office (id))`)
		restore := func(boss, office string) error {
			transaction, err := export.Begin(t.Context(), db.URL, []string{"staff"}, true)
			if err != nil {
				t.Fatal(err)
			}
			defer transaction.Abort()
			var b row.Batch
			b.Add(row.Of([]byte("1"), []byte(boss), []byte(office)))
			table := transaction.Schema.Tables[0]
			_, err = transaction.Restore(t.Context(), []export.Job{{Table: table, Columns: table.Columns}}, func(int) source.Rows {
				return func(write func(*row.Batch) error) error { return write(&b) }
			})
			return err
		}
		if err := restore("1", "1"); err != nil {
			t.Errorf("%s: %v", engine, err)
		}
		for parent, err := range map[string]error{"staff": restore("9", "1"), "office": restore("1", "9")} {
			if err == nil || !strings.Contains(err.Error(), "refer to no row of "+parent) {
				t.Errorf("%s: an orphan of %s gives %v", engine, parent, err)
			}
		}
	}
}
