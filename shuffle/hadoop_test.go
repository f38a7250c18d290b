package shuffle_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/shuffle"
)

func TestHashPartitionAgreesWithHadoop(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var args []string
	var want strings.Builder
	for i := range 500 {
		key, n := make([]byte, i%40), 1+r.IntN(1<<(1+i%30))
		for j := range key {
			key[j] = byte(r.Uint32())
		}
		args = append(args, fmt.Sprintf("%d:%s", n, hex.EncodeToString(key)))
		fmt.Fprintf(&want, "%[1]d %[1]d\n", shuffle.HashPartition(key, n))
	}
	if got := testenv.Java(t, "testdata/Partition.java", args...); strings.TrimSpace(got) != strings.TrimSpace(want.String()) {
		t.Errorf("Hadoop says\n%.200s\nand HashPartition\n%.200s", got, &want)
	}
}
