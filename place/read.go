package place

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDocument = 1 << 30

// ReadProblem reads and validates a problem in JSON. A field that is unknown or missing is an error.
func ReadProblem(r io.Reader) (*Problem, error) {
	var given struct { // tells an absent number from 0
		Tables      []struct{ Size *float64 }
		Nodes       []struct{ Capacity *float64 }
		Correlation []struct{ Count *float64 }
	}
	text, err := readJSON(r, &given)
	if err != nil {
		return nil, err
	}
	var p Problem
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&p); err != nil {
		return nil, locate(text, err)
	}
	for i, t := range given.Tables {
		if t.Size == nil {
			return nil, fmt.Errorf(`table %q has no "size"`, p.Tables[i].Name)
		}
	}
	for i, n := range given.Nodes {
		if n.Capacity == nil {
			return nil, fmt.Errorf(`node %q has no "capacity"`, p.Nodes[i].Name)
		}
	}
	for i, c := range given.Correlation {
		if c.Count == nil {
			return nil, fmt.Errorf(`the pair %q and %q has no "count"`, p.Correlation[i].A, p.Correlation[i].B)
		}
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	return &p, nil
}

// ReadPlacement reads the "placement" of a Solution in JSON.
func ReadPlacement(r io.Reader) (Placement, error) {
	var s struct{ Placement Placement }
	if _, err := readJSON(r, &s); err != nil {
		return nil, err
	}
	if s.Placement == nil {
		return nil, errors.New(`there is no "placement"`)
	}
	return s.Placement, nil
}

// readJSON decodes all of r into v and returns its text.
func readJSON(r io.Reader, v any) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxDocument+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxDocument {
		return nil, errors.New("the document is larger than 1 GiB, which is the limit")
	}
	if err := json.Unmarshal(text, v); err != nil {
		return nil, locate(text, err)
	}
	return text, nil
}

// locate adds the line to an error of the JSON decoder.
func locate(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not JSON: %w", line(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return fmt.Errorf("the document is a JSON %s, not an object", e.Value)
		}
		return fmt.Errorf("line %d: %q cannot take a JSON %s", line(e.Offset), strings.ToLower(e.Field), e.Value)
	}
	return err
}
