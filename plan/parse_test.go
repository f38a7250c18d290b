package plan

import (
	"errors"
	"strings"
	"testing"
)

func TestAWrongPlanIsRefusedAtItsLine(t *testing.T) {
	for _, c := range []struct {
		text, cause string
		line        int
	}{
		{"", "empty", 0},
		{"version: 99", "upgrade", 0},
		{"tables:\n  - title: t000", `no field "title"`, 2},
		{"tables:\n  - name: t000\n\tsalt: 4", "spaces", 2},
		{"tables:\n  - name: t000\n    salt: many", "whole number", 3},
		{"tables:\n  - name: t000\n  - name: nowhere", `no table "nowhere"`, 3},
		{"tables:\n  - name: t000\n  - name: T000", "twice", 3},
		{"tables:\n  - name: t001\n    children:\n      - table: t000", "no foreign key", 4},
		{"tables:\n  - name: t000\n    children:\n      - table: t001\n        fold: sideways", "no fold", 5},
		{"tables:\n  - name: t001\n    lookups:\n      - table: t000\n        columns: [c]", `no column "c"`, 5},
		{"tables:\n  - name: t000\n    family: a:b", "no legal name", 3},
		{"mapping:\n  - table: t000\n    key: [a]", "cannot change", 3},
	} {
		s, _ := randomDatabase(1, 2, 0)
		p, err := Parse([]byte(c.text))
		if err == nil {
			err = p.Bind(s)
		}
		if fault := new(Error); !errors.As(err, &fault) || fault.Line != c.line || !strings.Contains(fault.Cause, c.cause) {
			t.Errorf("%q: got %v, want line %d and %q", c.text, err, c.line, c.cause)
		}
	}
}

func FuzzParse(f *testing.F) {
	s, w := randomDatabase(2, 3, 6)
	p, err := Propose(s, Options{Workload: w})
	if err != nil {
		f.Fatal(err)
	}
	text, _ := p.YAML()
	f.Add(text)
	f.Add([]byte("\ufefftables:\r\n- {NAME: T000, salt: 4, children: [{table: t001, fold: Rows}]}\r\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := Parse(text)
		if err != nil {
			return
		}
		s, err := p.Schema()
		if err != nil {
			s, _ = randomDatabase(2, 3, 0)
		}
		if p.Bind(s) != nil {
			return
		}
		if _, err := NewModel(p, s).Forecast(nil); err != nil {
			t.Fatal(err)
		}
		if text, err = p.YAML(); err == nil {
			_, err = Parse(text)
		}
		if err != nil {
			t.Fatalf("a bound plan does not read back: %v\n%s", err, text)
		}
	})
}
