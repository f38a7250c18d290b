package postgres

import (
	"context"
	"errors"
	"slices"

	"github.com/rowfold/rowfold/internal/source"
)

// History implements source.Historian.
func (db *database) History(ctx context.Context) ([]source.Executed, []string, error) {
	namespace, err := source.Fetch(ctx, db.conn, `SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_stat_statements'`)
	if err != nil {
		return nil, nil, err
	}
	if len(namespace) == 0 {
		return nil, nil, errors.New("this database lacks pg_stat_statements; add it to shared_preload_libraries and run CREATE EXTENSION pg_stat_statements, or name a log file")
	}
	history, err := source.FetchHistory(ctx, db.conn, `SELECT datname, query, calls FROM `+namespace[0][0]+`.pg_stat_statements
JOIN pg_database d ON d.oid = dbid WHERE datname = current_database() AND calls > 0`)
	// The account's own statements alone would pass for the whole workload.
	if slices.ContainsFunc(history, func(e source.Executed) bool { return e.Text == "<insufficient privilege>" }) {
		return nil, nil, errors.New("the account cannot see the statements of other accounts; grant it pg_read_all_stats, or name a log file")
	}
	return history, nil, err
}
