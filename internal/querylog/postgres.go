package querylog

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/internal/sqltext"
	"github.com/rowfold/rowfold/schema"
)

// message is a message of severity LOG, in whichever form PostgreSQL wrote it. Statements that fail
// appear again under ERROR, so no other severity is read.
type message struct {
	session, database, text, detail []byte
}

func (m *message) reset() {
	m.session, m.database, m.text, m.detail = m.session[:0], m.database[:0], m.text[:0], m.detail[:0]
}

// postgres picks the executions from among messages.
type postgres struct {
	emit      func(Entry)
	databases sessions
	database  string
	// started holds hashes of the session and text of recent statements that were logged without a duration.
	started [1024]uint64
}

func (p *postgres) handle(m *message) {
	text, timed := bytes.CutPrefix(m.text, []byte("duration: "))
	if timed {
		_, text, _ = bytes.Cut(text, []byte(" ms"))
		text = bytes.TrimLeft(text, " ")
	}
	switch {
	case hasPrefix(text, "statement:"):
		text = prepared(text[len("statement:"):], m.detail)
	case hasPrefix(text, "execute ") && !hasPrefix(text, "execute fetch from "): // a fetch continues an execution
		_, text, _ = bytes.Cut(text, []byte(": ")) // the name before it may hold a colon
	case hasPrefix(text, "connection authorized: "):
		_, name, _ := bytes.Cut(text, []byte(" database="))
		p.databases.set(m.session, upTo(name, " \n"))
		return
	case hasPrefix(text, "disconnection: "):
		delete(p.databases, string(m.session))
		return
	default:
		return
	}
	if len(m.session) > 0 && p.repeats(xxh3.Hash(text)^xxh3.Hash(m.session), timed) {
		return
	}
	if p.database = rename(p.database, m.database); p.database == "" && len(m.session) > 0 {
		p.database = p.databases[string(m.session)]
	}
	p.emit(Entry{text, schema.Postgres, p.database})
}

// repeats reports whether a message gives the duration of a statement that was logged when it started.
func (p *postgres) repeats(hash uint64, timed bool) bool {
	slot := &p.started[hash%uint64(len(p.started))]
	if !timed {
		*slot = hash
	} else if *slot == hash {
		*slot = 0
		return true
	}
	return false
}

// prepared returns what a statement runs. For EXECUTE, the detail holds the text that had its PREPARE.
func prepared(statement, detail []byte) []byte {
	source, ok := bytes.CutPrefix(detail, []byte("prepare: "))
	if !ok {
		return statement
	}
	execute := bytes.Fields(upTo(statement, "(;"))
	if len(execute) != 2 || !hasPrefixFold(execute[0], "execute") {
		return statement
	}
	split := sqltext.Split(schema.Postgres)
	for {
		n, prepare, _ := split(source, true)
		if n == 0 {
			return statement
		}
		source = source[n:]
		words := bytes.Fields(upTo(prepare, "("))
		if len(words) < 2 || !hasPrefixFold(words[0], "prepare") || !bytes.EqualFold(words[1], execute[1]) {
			continue
		}
		for i := 1; i+2 < len(prepare); i++ {
			if (prepare[i-1] <= ' ' || prepare[i-1] == ')') && hasPrefixFold(prepare[i:], "as") && prepare[i+2] <= '(' {
				return prepare[i+2:]
			}
		}
	}
}
