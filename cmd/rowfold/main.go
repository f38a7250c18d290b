// Command rowfold moves a relational database into HBase, into files or into an embedded store.
package main

import (
	"os"

	"github.com/rowfold/rowfold/internal/cli"
)

func main() { os.Exit(cli.Main()) }
