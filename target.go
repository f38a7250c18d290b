package rowfold

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/source/connect"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/embedded"
)

// storeSuffix ends the name of an embedded store.
const storeSuffix = ".rowfold"

func isEmbedded(address string) bool {
	return strings.HasSuffix(strings.TrimRight(address, "/"), storeSuffix)
}

// openStore connects to the place that an address names, whether or not it holds a store yet.
func openStore(ctx context.Context, address string) (store.Store, error) {
	if !isEmbedded(address) {
		return nil, fmt.Errorf("%s is no target; name a store NAME%s, local or on hdfs://", connect.Redact(address), storeSuffix)
	}
	fs, dir, err := fsys.Open(ctx, strings.TrimRight(address, "/"))
	if err != nil {
		return nil, err
	}
	return embedded.New(fs, dir), nil
}
