package querylog

import (
	"bytes"
	"slices"
)

// splitLine finds the severity, such as LOG, that separates any log_line_prefix from the message.
// If there is none, severity is nil.
func splitLine(line []byte) (prefix, severity, text []byte) {
	for colon := 0; ; colon++ {
		n := bytes.IndexByte(line[colon:], ':')
		if n < 0 {
			return nil, nil, nil
		}
		if colon += n; colon == 0 || line[colon-1]-'A' >= 26 || colon+1 < len(line) && line[colon+1] != ' ' {
			continue
		}
		for _, name := range severities {
			if start := colon - len(name); start >= 0 && string(line[start:colon]) == name {
				text = bytes.TrimLeft(line[colon+1:], " ")
				if hasPrefix(text, "00000: ") { // log_error_verbosity = verbose
					text = text[len("00000: "):]
				}
				return line[:start], line[start:colon], text
			}
		}
	}
}

var severities = [...]string{
	"LOG", "DETAIL", "STATEMENT", "ERROR", "HINT", "CONTEXT", "LOCATION", "QUERY", "WARNING", "NOTICE", "INFO",
	"FATAL", "PANIC", "DEBUG", "BACKTRACE",
}

// isStderr reports whether line is a server's, and not a script's that quotes one.
func isStderr(line []byte) bool {
	prefix, severity, text := splitLine(line)
	if severity == nil || bytes.ContainsAny(prefix, "'#") || hasPrefix(prefix, "--") || hasPrefix(prefix, "\t") {
		return false
	}
	return string(severity) == "LOG" && (hasPrefix(line[len(prefix):], "LOG:  ") ||
		hasPrefix(text, "statement: ") || hasPrefix(text, "duration: ") || hasPrefix(text, "execute "))
}

// prefixDatabase returns the database in a line prefix that has db=%d or %u@%d.
func prefixDatabase(prefix []byte) []byte {
	for _, mark := range [...]string{"db=", "database=", "dbname="} {
		if _, rest, ok := bytes.Cut(prefix, []byte(mark)); ok {
			return bytes.Trim(upTo(rest, " ,:;|/]"), `"`)
		}
	}
	if i := bytes.LastIndexByte(prefix, '@'); i >= 0 {
		return upTo(prefix[i+1:], " ,:;|/[]()")
	}
	return nil
}

// prefixSession returns the process id in a line prefix that has [%p].
func prefixSession(prefix []byte) []byte {
	for found := true; found; {
		_, prefix, found = bytes.Cut(prefix, []byte("["))
		if n := digits(prefix); n > 0 && n < len(prefix) && (prefix[n] == ']' || prefix[n] == '-') {
			return prefix[:n]
		}
	}
	return nil
}

// textMessage puts a message together from its lines.
type textMessage struct {
	message
	begun   bool
	current *[]byte // the field that a continuation belongs to, if it is of use
}

// begin takes a line that has a severity. It passes the message before to p, unless the line is its detail.
func (m *textMessage) begin(p *postgres, prefix, severity, text []byte) {
	m.begun, m.current = true, nil
	switch string(severity) {
	case "DETAIL":
		if hasPrefix(text, "prepare: ") {
			m.detail, m.current = extend(m.detail[:0], text), &m.detail
		}
	case "LOG":
		m.end(p)
		m.session = append(m.session, prefixSession(prefix)...)
		m.database = append(m.database, prefixDatabase(prefix)...)
		m.text, m.current = extend(m.text, text), &m.text
	default:
		m.end(p)
	}
}

// add continues the message, and reports whether there is one.
func (m *textMessage) add(separator string, text []byte) bool {
	if m.current != nil {
		*m.current = extend(extend(*m.current, []byte(separator)), text)
	}
	return m.begun
}

func (m *textMessage) end(p *postgres) {
	if len(m.text) > 0 {
		p.handle(&m.message)
	}
	m.reset()
	m.current = nil
}

// stderrLog reads PostgreSQL's plain log, in which a tab begins each further line of a message.
type stderrLog struct {
	*postgres
	open textMessage
}

func (s *stderrLog) take(line []byte) bool {
	if hasPrefix(line, "\t") {
		return s.open.add("\n", line[1:])
	}
	if prefix, severity, text := splitLine(line); severity != nil {
		s.open.begin(s.postgres, prefix, severity, text)
		return true
	}
	if len(line) == 0 || line[0] == ' ' || beginsClause(line) { // an editor has expanded or dropped the tab
		return s.open.add("\n", line)
	}
	s.open.begun, s.open.current = false, nil // the output of some command that the server ran
	return false
}

func beginsClause(line []byte) bool {
	clauses := []string{
		")", "select", "from", "where", "join", "left", "right", "inner", "on", "and", "or", "group", "having", "order",
		"limit", "union", "set", "values", "returning",
	}
	return slices.Contains(clauses, string(bytes.ToLower(upTo(line, " \t("))))
}

func (s *stderrLog) flush() { s.open.end(s.postgres) }
