package hfile

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/snappy"
	"pgregory.net/rapid"
)

func TestMatcherWritesPlainSnappy(t *testing.T) {
	used := new(matcher)
	rapid.Check(t, func(t *rapid.T) {
		kinds := rapid.SliceOfN(rapid.OneOf(text(1), rapid.SliceOfN(rapid.Byte(), 5, 80)), 1, 20).Draw(t, "kinds")
		block, ends := make([]byte, 20), []uint16{20}
		for _, c := range rapid.SliceOfN(rapid.SampledFrom(kinds), 0, 200).Draw(t, "cells") {
			block = append(block, c...)
			ends = append(ends, uint16(len(block)))
		}
		packed := used.compress(block, ends)
		got, err := snappy.DecodeStrict(nil, packed)
		if err != nil || !bytes.Equal(got, block) {
			t.Fatalf("got %q, %v; want %q", got, err, block)
		}
		if !bytes.Equal(packed, new(matcher).compress(block, ends)) {
			t.Fatal("the result depends on earlier blocks")
		}
	})
}
