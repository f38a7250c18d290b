package store

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
)

func sample() *Manifest {
	return &Manifest{Plan: []byte(`{"tables":[]}`), Codec: "snappy", Tables: []Table{{
		Name:     "school",
		Families: []Family{{Name: "exam", Versioned: true}},
		Ranges:   []Range{{}, {Start: []byte("\x00\xff"), Files: []File{{Family: "exam", Name: "1.hfile", Bytes: 1 << 40, Cells: 3}}}},
	}}}
}

func encode(t testing.TB, m *Manifest) []byte {
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestManifestRoundTripAndDamage(t *testing.T) {
	data := encode(t, sample())
	if m, err := DecodeManifest(data); err != nil || !reflect.DeepEqual(m, sample()) {
		t.Fatalf("got %+v, %v", m, err)
	}
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 2
		for _, bad := range [][]byte{flipped, data[:i]} {
			if _, err := DecodeManifest(bad); !errors.Is(err, ErrDamaged) {
				t.Fatalf("%q: got %v", bad, err)
			}
		}
	}
}

func TestNewerManifest(t *testing.T) {
	body := []byte("anything")
	_, err := DecodeManifest(append(header("manifest", formatVersion+1, body), body...))
	if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "use a newer rowfold") {
		t.Errorf("got %v", err)
	}
}

func TestInvalidManifests(t *testing.T) {
	for name, spoil := range map[string]func(*Table){
		"no range":        func(t *Table) { t.Ranges = nil },
		"no first range":  func(t *Table) { t.Ranges = t.Ranges[1:] },
		"equal ranges":    func(t *Table) { t.Ranges[1].Start = nil },
		"unknown family":  func(t *Table) { t.Families = nil },
		"two files":       func(t *Table) { t.Ranges[1].Files = append(t.Ranges[1].Files, t.Ranges[1].Files...) },
		"table elsewhere": func(t *Table) { t.Name = ".." },
		"file elsewhere":  func(t *Table) { t.Ranges[1].Files[0].Name = "../../x" },
	} {
		m := sample()
		spoil(&m.Tables[0])
		if _, err := m.Encode(); err == nil {
			t.Errorf("a manifest with %s was encoded", name)
		}
	}
}

func FuzzDecodeManifest(f *testing.F) {
	_, body, _ := bytes.Cut(encode(f, sample()), []byte("\n"))
	f.Add(body)
	f.Fuzz(func(t *testing.T, body []byte) {
		m, err := DecodeManifest(append(header("manifest", formatVersion, body), body...))
		if err != nil {
			if !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		for _, table := range m.Tables {
			table.Keys(table.RangeOf(nil))
		}
	})
}
