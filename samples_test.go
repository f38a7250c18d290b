package rowfold_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/schema"
)

func TestSampleDatabases(t *testing.T) {
	for name, want := range map[string]struct {
		rows  int64
		folds string // in lower case and without underscores, as the engines' scripts differ in those
	}{
		"sakila":  {47_273, "customer>payment film>filmactor film>filmcategory"},
		"pagila":  {49_636, "film>filmactor film>filmcategory rental>payment"},
		"chinook": {15_607, "invoice>invoiceline playlist>playlisttrack"},
		"ruoyi":   {rows: 251},
	} {
		for _, engine := range testenv.Engines {
			if !testenv.HasSample(engine, name) {
				continue
			}
			t.Run(name+"/"+string(engine), func(t *testing.T) {
				t.Parallel()
				db := testenv.Sample(t, engine, name)
				m := migrate(t, db.URL)
				var folds []string
				for _, table := range m.Plan().Tables {
					for _, child := range table.Children {
						folds = append(folds, strings.ToLower(strings.ReplaceAll(table.Name+">"+child.Table, "_", "")))
					}
				}
				slices.Sort(folds)
				if got := strings.Join(folds, " "); m.summary.Rows != want.rows || want.folds != "" && got != want.folds {
					t.Errorf("%d rows with the folds %s; want %d with %s", m.summary.Rows, got, want.rows, want.folds)
				}
				for _, table := range m.Schema().Tables {
					sameLines(t, sortedValues(m.records(m.Unfold(table.Name))), selectAll(t, db, table))
				}
			})
		}
	}
}

// selectAll reads a table through another driver than rowfold's, and returns its rows as sortedValues does.
func selectAll(t *testing.T, db *testenv.Database, table *schema.Table) []string {
	t.Helper()
	var columns []string
	for _, c := range table.Columns {
		columns = append(columns, asText(db.Engine, c))
	}
	query := fmt.Sprintf(`SELECT %s FROM "%s"`, strings.Join(columns, ", "), table.Name)
	if db.Engine == testenv.EngineMariaDB || db.Engine == testenv.EngineMySQL {
		query = strings.ReplaceAll(query, `"`, "`")
	}
	rows, err := db.DB.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		values, into := make([][]byte, len(columns)), make([]any, len(columns))
		texts := make([]*string, len(columns))
		for i := range into {
			into[i] = &texts[i]
		}
		if err := rows.Scan(into...); err != nil {
			t.Fatal(err)
		}
		for i, text := range texts {
			if text == nil {
				continue
			}
			values[i] = append([]byte{}, *text...)
			if f, err := strconv.ParseFloat(*text, 64); err == nil && table.Columns[i].Kind == schema.Float {
				values[i] = strconv.AppendFloat(nil, f, 'f', -1, 64)
			}
		}
		lines = append(lines, quoted(values))
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	slices.Sort(lines)
	return lines
}

// asText selects a column so that the driver hands over the server's own text, with instants in UTC.
func asText(engine testenv.Engine, c schema.Column) string {
	format := `"%s"`
	switch {
	case c.Kind == schema.Binary:
	case engine == testenv.EngineSQLite && c.Kind == schema.Mixed:
		format = `quote("%s")`
	case engine == testenv.EngineSQLite:
		format = `+"%s"` // an expression has no declared type for the driver to convert to
	case engine == testenv.EnginePostgres && c.Kind == schema.Instant:
		format = `("%s" AT TIME ZONE 'UTC')::text`
	case engine == testenv.EnginePostgres && c.Kind == schema.Text:
		format = `CASE WHEN "%[1]s" IS NOT NULL THEN concat("%[1]s") END` // a cast would trim a char(n)
	case engine == testenv.EnginePostgres:
		format = `"%s"::text`
	case c.Kind == schema.Instant:
		format = `CAST(CONVERT_TZ("%s", @@time_zone, '+00:00') AS CHAR)`
	default:
		format = `CAST("%s" AS CHAR)`
	}
	return fmt.Sprintf(format, c.Name)
}
