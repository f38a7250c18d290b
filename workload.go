package rowfold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/analyze"
	"github.com/rowfold/rowfold/internal/querylog"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/source/connect"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// Two names in WorkloadOptions.Logs are no files.
const (
	// StdinLog stands for WorkloadOptions.Stdin.
	StdinLog = "-"
	// ServerLog stands for the source's own statistics: performance_schema or pg_stat_statements.
	ServerLog = "server"
)

// WorkloadOptions says which logs to read, and against which schema.
type WorkloadOptions struct {
	// Logs names query logs and SQL scripts, plain or compressed.
	Logs []string
	// Source is the address of the database. Only ServerLog needs one.
	Source string
	// Schema resolves the statements' names. If it is nil, that of Source is used, if there is one.
	Schema *schema.Schema
	// Stdin is os.Stdin if nil.
	Stdin io.Reader
}

// ReadWorkload finds the patterns of the statements in query logs, and the correlation of their tables.
// It fails if the logs have no statement at all.
func ReadWorkload(ctx context.Context, o WorkloadOptions) (*workload.Workload, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	var db source.Database
	if o.Source != "" && (o.Schema == nil || slices.Contains(o.Logs, ServerLog)) {
		var err error
		if db, err = connect.Open(ctx, o.Source); err != nil {
			return nil, err
		}
		defer func() { _ = db.Close() }() // it was only read
		if o.Schema == nil {
			if o.Schema, err = db.Catalogue(ctx, nil); err != nil {
				return nil, err
			}
		}
	}
	collector := analyze.NewCollector(ctx, o.Schema)
	empty, notes, err := o.collect(ctx, collector, db)
	w := collector.Finish(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case len(empty) == len(o.Logs):
		return nil, fmt.Errorf("there is no statement in %s; have MySQL log with general_log = ON or long_query_time = 0, "+
			"and PostgreSQL with log_min_duration_statement = 0 and lc_messages = 'C'", strings.Join(empty, ", "))
	}
	w.Notes = append(w.Notes, notes...)
	for _, name := range empty {
		w.Notes = append(w.Notes, "there is no statement in "+name)
	}
	if len(w.Patterns) == 0 && o.Schema != nil {
		w.Notes = append(w.Notes, "no statement reads or writes a table of the source")
	}
	return w, nil
}

// check finds a mistake in the last log's name before the first log is read.
func (o *WorkloadOptions) check() error {
	if len(o.Logs) == 0 {
		return errors.New("no log is named")
	}
	for _, name := range o.Logs {
		switch {
		case name == ServerLog && o.Source == "":
			return fmt.Errorf("the log %q needs a source to ask; for a file of that name, write ./%[1]s", ServerLog)
		case name == ServerLog, name == StdinLog:
		case connect.Redact(name) != name, source.EngineOf(name) != "":
			return fmt.Errorf("%s is not a log; make it the source, and name the log %q", connect.Redact(name), ServerLog)
		default:
			if info, err := os.Stat(name); err != nil {
				return err
			} else if info.IsDir() {
				return fmt.Errorf("%s is a folder; name the logs in it, as in %[1]s/*", name)
			}
		}
	}
	return nil
}

// collect reads the logs, and returns the names of those that have no statement, and the server's notes.
func (o *WorkloadOptions) collect(ctx context.Context, c *analyze.Collector, db source.Database) (empty, notes []string, err error) {
	for _, name := range o.Logs {
		var entries int64
		switch name {
		case ServerLog:
			name = "the server's statistics"
			entries, notes, err = collectServer(ctx, c, db, o.Schema.Engine)
		case StdinLog:
			if name = "standard input"; o.Stdin == nil {
				o.Stdin = os.Stdin
			}
			entries, err = c.ReadLog(ctx, o.Stdin)
		default:
			entries, err = collectFile(ctx, c, name)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("reading %s: %w", name, err)
		}
		if entries == 0 {
			empty = append(empty, name)
		}
	}
	return empty, notes, nil
}

func collectFile(ctx context.Context, c *analyze.Collector, name string) (int64, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	return c.ReadLog(ctx, f)
}

func collectServer(ctx context.Context, c *analyze.Collector, db source.Database, engine schema.Engine) (int64, []string, error) {
	server, ok := db.(source.Historian)
	if !ok {
		return 0, nil, errors.New("SQLite keeps none; put the application's statements in a file, and name that as the log")
	}
	history, notes, err := server.History(ctx)
	for _, h := range history {
		c.Add(querylog.Entry{Text: []byte(h.Text), Engine: engine, Database: h.Database}, h.Count)
	}
	return int64(len(history)), notes, err
}
