package embedded_test

import (
	"path/filepath"
	"testing"

	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/embedded"
	"github.com/rowfold/rowfold/internal/store/storetest"
	"github.com/rowfold/rowfold/internal/testenv"
)

func localAddress(t *testing.T) string { return filepath.Join(t.TempDir(), "shop.rowfold") }
func hdfsAddress(t *testing.T) string  { return testenv.HDFS(t) + "/shop.rowfold" }

func connect(t *testing.T, address string) (fsys.FS, string) {
	files, dir, err := fsys.Open(t.Context(), address)
	storetest.Must(t, err)
	return files, dir
}

func TestConformance(t *testing.T) {
	for name, address := range map[string]func(*testing.T) string{"local": localAddress, "hdfs": hdfsAddress} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) func() store.Store {
				address := address(t)
				return func() store.Store { return embedded.New(connect(t, address)) }
			})
		})
	}
}
