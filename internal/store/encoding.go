package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// A manifest or a checkpoint is one line, "rowfold KIND VERSION CHECKSUM", and then JSON. The checksum
// covers the version too, so that damage is never taken for a newer format.
const (
	formatVersion = 1
	headerFormat  = "rowfold %s %d %016x\n"
)

func header(kind string, version int, body []byte) []byte {
	return fmt.Appendf(nil, headerFormat, kind, version, xxh3.HashSeed(body, uint64(version)))
}

func seal(kind string, value any) ([]byte, error) {
	body, err := json.Marshal(value)
	body = append(body, '\n')
	return append(header(kind, formatVersion, body), body...), err
}

func unseal(kind string, data []byte) (body []byte, version int, sound bool) {
	end := bytes.IndexByte(data, '\n') + 1
	head, body := data[:end], data[end:]
	_, err := fmt.Sscanf(string(head), headerFormat, new(string), &version, new(uint64))
	return body, version, err == nil && bytes.Equal(head, header(kind, version, body))
}

// Encode returns the manifest as it is stored. It refuses one that DecodeManifest would.
func (m *Manifest) Encode() ([]byte, error) {
	if err := m.check(); err != nil {
		return nil, fmt.Errorf("invalid manifest: %w", err)
	}
	return seal("manifest", m)
}

// DecodeManifest reads what Encode wrote. Its error matches ErrDamaged, unless the format is newer.
func DecodeManifest(data []byte) (*Manifest, error) {
	body, version, sound := unseal("manifest", data)
	if !sound {
		return nil, fmt.Errorf("%w: its manifest fails its checksum; migrate again with --replace", ErrDamaged)
	}
	if version != formatVersion {
		return nil, fmt.Errorf("the store has format %d, and this rowfold reads format %d: use a newer rowfold", version, formatVersion)
	}
	m := new(Manifest)
	err := json.Unmarshal(body, m)
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: its manifest is invalid: %w", ErrDamaged, err)
	}
	return m, nil
}

// check makes sure of what readers take for granted.
func (m *Manifest) check() error {
	for i := range m.Tables {
		t := &m.Tables[i]
		if len(t.Ranges) == 0 || len(t.Ranges[0].Start) > 0 {
			return fmt.Errorf("table %q has no range that starts at the empty key", t.Name)
		}
		for n, r := range t.Ranges {
			if n > 0 && bytes.Compare(t.Ranges[n-1].Start, r.Start) >= 0 {
				return fmt.Errorf("the ranges of table %q are out of order at %q", t.Name, r.Start)
			}
			for j, f := range r.Files {
				if err := CheckNames(t.Name, f.Family, f.Name); err != nil {
					return err
				}
				if !t.HasFamily(f.Family) || r.File(f.Family) != &r.Files[j] {
					return fmt.Errorf("table %q lists a stray file, %q of family %q", t.Name, f.Name, f.Family)
				}
			}
		}
	}
	return nil
}

// CheckNames refuses a name that could lead out of a store's folder.
func CheckNames(names ...string) error {
	for _, name := range names {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
			return fmt.Errorf("%q is no name for a table, a family or a file", name)
		}
	}
	return nil
}

// HasFamily reports whether the table has a family of this name.
func (t *Table) HasFamily(name string) bool {
	return slices.ContainsFunc(t.Families, func(f Family) bool { return f.Name == name })
}

// RangeOf returns the number of the range that holds a row key.
func (t *Table) RangeOf(key []byte) int {
	n, exact := slices.BinarySearchFunc(t.Ranges, key, func(r Range, key []byte) int { return bytes.Compare(r.Start, key) })
	if exact {
		return n
	}
	return n - 1
}

// File returns the range's file of a family, or nil if it has none.
func (r *Range) File(family string) *File {
	for i := range r.Files {
		if r.Files[i].Family == family {
			return &r.Files[i]
		}
	}
	return nil
}
