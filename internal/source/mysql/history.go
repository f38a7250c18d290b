package mysql

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowfold/rowfold/internal/source"
)

const (
	digestsOnSQL = `SELECT 1 FROM performance_schema.setup_consumers WHERE name = 'statements_digest' AND enabled = 'YES'`

	// The row without a text counts what the server had no room for, which is thus reported as unparsed.
	digestsSQL = `SELECT schema_name, coalesce(digest_text, '?'), count_star - sum_errors
FROM performance_schema.events_statements_summary_by_digest WHERE count_star > sum_errors`
)

// History implements source.Historian.
func (db *database) History(ctx context.Context) ([]source.Executed, error) {
	on, err := source.Fetch(ctx, db.conn, digestsOnSQL)
	if err != nil {
		return nil, fmt.Errorf("%w; grant SELECT on performance_schema.*, or name a log file", err)
	}
	if len(on) == 0 {
		return nil, errors.New("the server keeps no digests; start it with performance_schema = ON and the consumer statements_digest, or name a log file")
	}
	return source.FetchHistory(ctx, db.conn, digestsSQL)
}
