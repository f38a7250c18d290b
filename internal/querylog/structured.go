package querylog

import (
	"bytes"
	"encoding/json"
)

// csvLog reads PostgreSQL's csvlog. Unlike a general CSV reader, it can find the first whole record of a
// file that begins inside a quoted field, and it keeps only the fields that matter.
type csvLog struct {
	*postgres
	message
	severity []byte
	field    int
	quoted   bool // the record goes on in the next line
}

// isCSV reports whether line begins a record: "2006-01-02 15:04:05.000 ZONE," and a dozen more fields.
func isCSV(line []byte) bool {
	line = bytes.TrimPrefix(line, []byte(`"`))
	if len(line) < 25 || digits(line) != 4 || line[4] != '-' || line[19] != '.' || line[23] != ' ' {
		return false
	}
	zone, rest, _ := bytes.Cut(line[24:], []byte(","))
	return len(zone) <= 7 && bytes.IndexByte(zone, ' ') < 0 && bytes.Count(rest, []byte(",")) >= 12 &&
		(bytes.Contains(rest, []byte(",00000,")) || bytes.Contains(rest, []byte(`,"00000",`)) || !isStderr(line))
}

// keep adds text to the current field.
func (c *csvLog) keep(text []byte) {
	var field *[]byte
	switch c.field {
	case 2:
		field = &c.message.database
	case 3:
		field = &c.session
	case 11:
		field = &c.severity
	case 13:
		field = &c.text
	case 14:
		field = &c.detail
	default:
		return
	}
	*field = extend(*field, text)
}

func (c *csvLog) take(line []byte) bool {
	if c.quoted {
		c.keep([]byte("\n"))
	} else if !isCSV(line) {
		return false
	}
	for len(line) > 0 {
		switch {
		case c.quoted:
			text, rest, closed := bytes.Cut(line, []byte(`"`))
			c.keep(text)
			if line, c.quoted = rest, !closed; hasPrefix(rest, `"`) {
				c.keep(rest[:1])
				line, c.quoted = rest[1:], true
			}
		case line[0] == '"':
			line, c.quoted = line[1:], true
		default:
			text, rest, _ := bytes.Cut(line, []byte(","))
			c.keep(text)
			line = rest
			c.field++
		}
	}
	if !c.quoted {
		c.flush()
	}
	return true
}

func (c *csvLog) flush() {
	if string(c.severity) == "LOG" {
		c.handle(&c.message)
	}
	c.reset()
	c.severity, c.field = c.severity[:0], 0
}

// jsonLog reads PostgreSQL's jsonlog. It looks for the few members that matter instead of decoding each
// record, which is safe because a record is flat and a quote inside a string is always escaped.
type jsonLog struct {
	*postgres
	message
}

func (j *jsonLog) take(line []byte) bool {
	severity := member(line, `"error_severity"`)
	if !hasPrefix(line, "{") || !bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) || severity == nil {
		return false
	}
	if hasPrefix(severity, `"LOG"`) {
		pid := member(line, `"pid"`)
		j.session = pid[:digits(pid)]
		j.message.database = unquote(j.message.database[:0], member(line, `"dbname"`))
		j.text = unquote(j.text[:0], member(line, `"message"`))
		j.detail = unquote(j.detail[:0], member(line, `"detail"`))
		j.handle(&j.message)
	}
	return true
}

func (*jsonLog) flush() {}

// member returns the rest of a record from the value of a key on, or nil.
func member(record []byte, key string) []byte {
	for from := 0; ; {
		n := bytes.Index(record[from:], []byte(key[1:])) // a letter is rarer than a quote, so found faster
		if n < 0 {
			return nil
		}
		start := from + n
		from = start + len(key) - 1
		if start > 0 && record[start-1] == '"' && hasPrefix(record[from:], ":") {
			return bytes.TrimLeft(record[from+1:], " ")
		}
	}
}

// unquote appends the JSON string that value begins with.
func unquote(dst, value []byte) []byte {
	if !hasPrefix(value, `"`) {
		return dst
	}
	for value = value[1:]; ; {
		n := bytes.IndexAny(value, `"\`)
		if n < 0 || n+1 == len(value) {
			return dst
		}
		if dst = extend(dst, value[:n]); value[n] == '"' {
			return dst
		}
		size := 2
		if i := bytes.IndexByte([]byte(`"\/bfnrt`), value[n+1]); i >= 0 {
			dst = extend(dst, []byte("\"\\/\b\f\n\r\t")[i:i+1])
		} else { // \u0001: rare, so left to the library
			var char string
			if size = min(6, len(value)-n); json.Unmarshal([]byte(`"`+string(value[n:n+size])+`"`), &char) == nil {
				dst = extend(dst, []byte(char))
			}
		}
		value = value[n+size:]
	}
}
