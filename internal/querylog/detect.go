package querylog

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/rowfold/rowfold/internal/sqltext"
	"github.com/rowfold/rowfold/schema"
)

var errForm = errors.New("this is not a MySQL general or slow log, a PostgreSQL log (stderr, csvlog, jsonlog or syslog) or a file of SQL statements")

// detect chooses a reader by the first line that only a server would write. Lines before it may be the
// tail of an entry, which can look like anything.
func detect(head []byte, engine schema.Engine, emit func(Entry)) (reader, bufio.SplitFunc, error) {
	pg := &postgres{emit: emit, databases: sessions{}}
	banner := false
	for line := range bytes.Lines(head) {
		var log reader
		switch line = bytes.TrimRight(line, "\r\n"); {
		case hasPrefix(line, "# Query_time: "), hasPrefix(line, "# User@Host: "):
			log = &slowLog{emit: emit}
		case isGeneral(line):
			log = &generalLog{emit: emit, databases: sessions{}}
		case hasPrefix(line, "{") && bytes.Contains(line, []byte(`"error_severity"`)):
			log = &jsonLog{postgres: pg}
		case isCSV(line):
			log = &csvLog{postgres: pg}
		case isStderr(line) && isSyslog(line):
			log = &syslog{postgres: pg, open: map[string]*syslogEntry{}}
		case isStderr(line):
			log = &stderrLog{postgres: pg}
		default:
			banner = banner || isBanner(line)
			continue
		}
		return log, bufio.ScanLines, nil
	}
	if banner { // of a server that has logged nothing yet
		return &slowLog{emit: emit}, bufio.ScanLines, nil
	}
	if !isScript(head, engine) {
		return nil, nil, errForm
	}
	return script{engine, emit}, sqltext.Split(engine), nil
}

// isScript reports whether a fair share of head's statements, if it has any, begin as SQL does.
func isScript(head []byte, engine schema.Engine) bool {
	if bytes.IndexByte(head[:min(len(head), 64)], 0) >= 0 {
		return false
	}
	statements := bufio.NewScanner(bytes.NewReader(head))
	statements.Buffer(nil, headSize+1)
	statements.Split(sqltext.Split(engine))
	var f sqltext.Fingerprinter
	all, sql := 0, 0
	for ; statements.Scan(); all++ {
		if f.Reset(statements.Bytes(), engine); f.Next() && f.Verb != sqltext.Unknown {
			sql++
		}
	}
	return 4*sql >= all
}

// script reads a file of SQL statements.
type script struct {
	engine schema.Engine
	emit   func(Entry)
}

func (s script) take(statement []byte) bool {
	s.emit(Entry{Text: statement[:min(len(statement), maxEntry)], Engine: s.engine})
	return true
}

func (script) flush() {}
