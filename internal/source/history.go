package source

import (
	"context"
	"regexp"
)

// Historian is a Database whose server counts the statements that it runs.
type Historian interface {
	// History returns the counts since the server last reset them.
	// The notes say what the counts lack.
	History(ctx context.Context) (history []Executed, notes []string, err error)
}

// Executed says that statements like Text succeeded Count times. Database is empty if they ran in none.
type Executed struct {
	Database, Text string
	Count          int64
}

// FetchHistory runs a query whose columns are those of Executed.
// It leaves out the statement with which Catalogue measures all tables, which would correlate every pair.
func FetchHistory(ctx context.Context, c Conn, sql string) (history []Executed, err error) {
	measures := regexp.MustCompile(`(?i)\(\s*select avg\W+w\W+from \(\s*select `)
	rows, err := Fetch(ctx, c, sql)
	for _, r := range rows {
		if !measures.MatchString(r[1]) {
			history = append(history, Executed{r[0], r[1], Number(r[2])})
		}
	}
	return history, err
}
