package mysql

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowfold/rowfold/internal/source"
)

const (
	digestsOnSQL = `SELECT 1 FROM performance_schema.setup_consumers WHERE name = 'statements_digest' AND enabled = 'YES'`

	digestsSQL = `SELECT schema_name, digest_text, count_star - sum_errors
FROM performance_schema.events_statements_summary_by_digest WHERE count_star > sum_errors AND digest_text IS NOT NULL`

	// The row without a digest counts what the server had no room for.
	overflowSQL = `SELECT count_star FROM performance_schema.events_statements_summary_by_digest WHERE digest IS NULL`

	// Statements that a driver prepares have no digest, and are known only until they are closed.
	preparedSQL = `SELECT processlist_db, sql_text, count_execute - sum_errors
FROM performance_schema.prepared_statements_instances JOIN performance_schema.threads ON thread_id = owner_thread_id
WHERE count_execute > sum_errors`

	closedSQL = `SELECT cast(count_star - sum_errors AS signed) - (SELECT coalesce(sum(count_execute), 0) FROM performance_schema.prepared_statements_instances)
FROM performance_schema.events_statements_summary_global_by_event_name WHERE event_name = 'statement/com/Execute'`
)

// History implements source.Historian.
func (db *database) History(ctx context.Context) ([]source.Executed, []string, error) {
	on, err := source.Fetch(ctx, db.conn, digestsOnSQL)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; grant SELECT on performance_schema.*, or name a log file", err)
	}
	if len(on) == 0 {
		return nil, nil, errors.New("the server keeps no digests; start it with performance_schema = ON and the consumer statements_digest, or name a log file")
	}
	history, err := source.FetchHistory(ctx, db.conn, digestsSQL)
	if err != nil {
		return nil, nil, err
	}
	prepared, err := source.FetchHistory(ctx, db.conn, preparedSQL)
	if err != nil {
		return nil, nil, err
	}
	overflow, err := source.Fetch(ctx, db.conn, overflowSQL)
	if err != nil {
		return nil, nil, err
	}
	var notes []string
	if len(overflow) > 0 {
		notes = append(notes, fmt.Sprintf("the server's table of digests is full, and lacks %s executions in all its databases; raise "+
			"performance_schema_digests_size, or truncate events_statements_summary_by_digest and let it fill again", overflow[0][0]))
	}
	closed, err := source.Fetch(ctx, db.conn, closedSQL)
	if len(closed) == 1 && source.Number(closed[0][0]) > 0 {
		notes = append(notes, fmt.Sprintf("the server has forgotten %s executions of prepared statements, in all its databases, "+
			"that were since closed; a general or slow log has those too", closed[0][0]))
	}
	return append(history, prepared...), notes, err
}
