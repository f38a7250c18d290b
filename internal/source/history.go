package source

import "context"

// Historian is a Database whose server counts the statements that it runs.
type Historian interface {
	// History returns the counts since the server last reset them.
	History(ctx context.Context) ([]Executed, error)
}

// Executed says that statements like Text succeeded Count times. Database is empty if they ran in none.
type Executed struct {
	Database, Text string
	Count          int64
}

// FetchHistory runs a query whose columns are those of Executed.
func FetchHistory(ctx context.Context, c Conn, sql string) ([]Executed, error) {
	rows, err := Fetch(ctx, c, sql)
	history := make([]Executed, len(rows))
	for i, r := range rows {
		history[i] = Executed{r[0], r[1], Number(r[2])}
	}
	return history, err
}
