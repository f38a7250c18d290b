package querylog

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
)

// syslog reads PostgreSQL's messages from a system log. There a message comes in numbered parts, one
// for each line or 900 bytes, between which other processes may write.
type syslog struct {
	*postgres
	open  map[string]*syslogEntry // by process
	last  *syslogEntry
	lines int
}

type syslogEntry struct {
	textMessage
	line int // the number of its latest line
}

// A message has ended if so many lines have passed without a part of it.
const syslogPatience = 4096

func isSyslog(line []byte) bool {
	prefix, _, _ := splitLine(line)
	process, _, _ := syslogHeader(prefix)
	return process != nil
}

// syslogHeader takes apart "... name[process]: [sequence-part] text" and RFC 5424's "... process - - text".
// later reports a part after the first. Without such a header, process is nil.
func syslogHeader(line []byte) (process []byte, later bool, text []byte) {
	header, text, ok := bytes.Cut(line, []byte("]:"))
	if i := bytes.LastIndexByte(header, '['); ok && i > 0 && header[i-1]-'a' < 26 && bytes.IndexByte(header[:i], '[') < 0 &&
		bytes.IndexByte(header[:i], '@') < 0 {
		process, text = header[i+1:], bytes.TrimPrefix(text, []byte(" "))
	} else if header, text, ok = bytes.Cut(line, []byte(" - - ")); ok && hasPrefix(line, "<") {
		process = header[bytes.LastIndexByte(header, ' ')+1:]
	} else {
		return nil, false, nil
	}
	if text = bytes.TrimLeft(text, " "); hasPrefix(text, "[") {
		number, rest, _ := bytes.Cut(text[1:], []byte("]"))
		sequence, part, _ := bytes.Cut(number, []byte("-"))
		if digits(sequence) == len(sequence) && digits(part) == len(part) {
			later, text = len(part) > 0 && string(part) != "1", bytes.TrimPrefix(rest, []byte(" "))
		}
	}
	return process, later, text
}

func (s *syslog) take(line []byte) bool {
	if s.lines++; s.lines%syslogPatience == 0 {
		s.endBefore(s.lines - syslogPatience)
	}
	process, later, text := syslogHeader(line)
	if process == nil || hasPrefix(line, "  ") { // journalctl indents the further lines of a message
		return s.last != nil && hasPrefix(line, " ") && s.last.add("\n", line)
	}
	entry := s.open[string(process)]
	if entry == nil {
		entry = &syslogEntry{}
		s.open[string(process)] = entry
	}
	s.last, entry.line = entry, s.lines
	if bytes.Contains(text, []byte("#01")) { // rsyslog writes control characters in octal
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("#011"), []byte("\t")), []byte("#012"), []byte("\n"))
	}
	if hasPrefix(text, "\t") {
		return entry.add("\n", text[1:])
	}
	if prefix, severity, rest := splitLine(text); severity != nil && (!later || hasPrefix(text[len(prefix)+len(severity):], ":  ")) {
		entry.begin(s.postgres, prefix, severity, rest)
		entry.session = append(entry.session[:0], process...)
		return true
	}
	return later && entry.add("", text)
}

func (s *syslog) flush() { s.endBefore(s.lines + 1) }

func (s *syslog) endBefore(line int) {
	byLine := func(a, b string) int { return cmp.Compare(s.open[a].line, s.open[b].line) }
	for _, process := range slices.SortedFunc(maps.Keys(s.open), byLine) {
		if entry := s.open[process]; entry.line < line {
			entry.end(s.postgres)
			delete(s.open, process)
		}
	}
}
