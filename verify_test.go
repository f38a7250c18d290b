package rowfold_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/plan"
)

func schoolOn(t *testing.T, engine testenv.Engine) *testenv.Database {
	t.Helper()
	script, err := os.ReadFile(school)
	if err != nil {
		t.Fatal(err)
	}
	db := engine.New(t)
	db.Exec(string(script))
	return db
}

func TestVerifyNamesEachRowThatDiffers(t *testing.T) {
	for i, engine := range testenv.Engines {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			db := schoolOn(t, engine)
			m := migrate(t, db.URL, withFold([]plan.Fold{plan.Columns, plan.Versions, plan.Rows}[i%3]))
			sameLines(t, m.differences(db.URL), nil)
			db.Exec(`
				UPDATE school SET language = '' WHERE id = 79;
				UPDATE exam SET passed = NULL, total = 45 WHERE id = 2;
				UPDATE exam SET school_id = 79 WHERE id = 3;
				INSERT INTO exam_type VALUES (3, 'Music', NULL);
				DELETE FROM exam WHERE id = 4;
				CREATE TABLE room (id INT PRIMARY KEY)`)
			sameLines(t, m.differences(db.URL), []string{
				"changed exam exam_by_id row key 0000000003 row",
				"changed exam id = 2 passed total",
				"changed school id = 79 language",
				"extra exam exam_by_id row key 0000000004",
				"extra exam id = 3",
				"extra exam id = 4",
				"missing exam id = 3",
				"missing exam_type id = 3",
				"missing room",
			})

			db.Exec(`ALTER TABLE school ADD COLUMN city VARCHAR(9)`)
			_, err := rowfold.Verify(t.Context(), rowfold.VerifyOptions{Source: db.URL, Target: m.address})
			expectError(t, err, "schema has changed", "city")
		})
	}
}

func TestVerifyCatchesAFlippedByteAnywhere(t *testing.T) {
	m := migrate(t, school)
	random := rand.New(rand.NewPCG(1, 1))
	files := 0
	err := filepath.WalkDir(m.address, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		whole, err := os.ReadFile(path)
		if err != nil || len(whole) == 0 {
			return err
		}
		files++
		for n := range 24 {
			damaged := append([]byte{}, whole...)
			at := random.IntN(len(whole))
			if blocks := len(whole) - 4096; n%3 > 0 && blocks > 0 { // most of a small HFile is its trailer
				at = random.IntN(blocks + 80)
			}
			damaged[at] ^= 1 << random.IntN(8)
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				return err
			}
			if _, err := rowfold.Verify(t.Context(), rowfold.VerifyOptions{Source: school, Target: m.address}); err == nil {
				t.Errorf("byte %d of %d in %s was flipped, and verify has no error", at, len(whole), path)
			}
		}
		return os.WriteFile(path, whole, 0o600)
	})
	if err != nil || files < 5 {
		t.Fatalf("damaged %d files: %v", files, err)
	}
}

// A store whose files are sound, but are not those that its manifest describes, fails the read-back.
func TestReadBackCatchesOtherRows(t *testing.T) {
	db := schoolOn(t, testenv.EngineSQLite)
	good := migrate(t, db.URL, func(o *rowfold.MigrateOptions) { o.Codec = "none" })
	db.Exec(`UPDATE exam SET passed = 36 WHERE id = 1`)
	other := migrate(t, db.URL, func(o *rowfold.MigrateOptions) { o.Codec = "none" })
	file := func(m migrated) string {
		names, _ := filepath.Glob(filepath.Join(m.address, "school", "exam", "*"))
		return names[0]
	}
	sameLines(t, migrate(t, good.address).differences(school), nil)
	if err := os.Rename(file(other), file(good)); err != nil {
		t.Fatal(err)
	}

	o := options(t, good.address)
	_, err := rowfold.Migrate(t.Context(), o)
	expectError(t, err, "verification failed", "school:exam")
	if _, err := rowfold.Open(t.Context(), o.Target); !errors.Is(err, rowfold.ErrNoTarget) {
		t.Errorf("opening the failed target gives %v", err)
	}
}
