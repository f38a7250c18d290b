package source

import (
	"bytes"
	"math"
	"strconv"
	"testing"

	"github.com/rowfold/rowfold/internal/row"
)

// However a server spells a double's shortest digits, the canonical text is the same.
func FuzzAppendFloat(f *testing.F) {
	for _, seed := range []float64{0.1, 1e-7, 0.5, 1e15, 1e21, 16777215, math.Copysign(0, -1)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, wide float64) {
		for bits, value := range map[int]float64{64: wide, 32: float64(float32(wide))} {
			for _, format := range []byte("ef") {
				text := strconv.AppendFloat(nil, value, format, -1, 64)
				got, err := AppendFloat(nil, text, bits)
				if want := row.Of(row.AppendFloat(nil, value, bits)); !math.IsInf(value, 0) && (err != nil || !bytes.Equal(got, want)) {
					t.Errorf("%s in %d bits gives %q and %v, want %q", text, bits, got, err, want)
				}
			}
		}
	})
}
