package sqlite

import (
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/source"
)

func FuzzViewQuery(f *testing.F) {
	f.Add(`a" AS "b`)
	f.Fuzz(func(t *testing.T, name string) {
		create := "CREATE VIEW " + source.Quote(`"`, name) + " -- AS\n(éas, " + source.Quote("`", name) + ") as SELECT 1 AS n"
		if got := viewQuery(create); got != "SELECT 1 AS n" {
			t.Errorf("%s gives %s", create, got)
		}
	})
}

func FuzzSkipComments(f *testing.F) {
	f.Add("-- a\n /* b */; SELECT")
	f.Fuzz(func(t *testing.T, sql string) {
		if got := skipComments(sql); !strings.HasSuffix(sql, got) || skipComments("/**/ --\n"+got) != got {
			t.Errorf("%q gives %q", sql, got)
		}
	})
}
