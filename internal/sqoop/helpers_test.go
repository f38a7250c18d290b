package sqoop_test

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/format"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/sqoop"
	"github.com/rowfold/rowfold/internal/store/hbase"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
	"github.com/rowfold/rowfold/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// words splits a command line at spaces, except between backticks.
func words(line string) []string {
	args := regexp.MustCompile("`[^`]*`|\\S+").FindAllString(line, -1)
	for i := range args {
		args[i] = strings.Trim(args[i], "`")
	}
	return args
}

// runLine runs a command line. Its log ends with any error.
func runLine(t *testing.T, line string) (stdout, log string, ok bool) {
	var out, logged strings.Builder
	err := sqoop.Run(t.Context(), words(line), sqoop.Streams{In: strings.NewReader(""), Out: &out, Err: &logged})
	if err != nil {
		logged.WriteString(err.Error())
	}
	return out.String(), logged.String(), err == nil
}

// account returns the flags that reach a database. Its URL ends in a parameter, so that more can be added.
func account(t *testing.T, db *testenv.Database) string {
	u, err := url.Parse(db.URL)
	must(t, err)
	password, _ := u.User.Password()
	scheme, plain := "mysql", "useSSL=false"
	switch db.Engine {
	case testenv.EnginePostgres:
		scheme, plain = "postgresql", "sslmode=disable"
	case testenv.EngineMySQL:
		plain = "useSSL=true"
	}
	return fmt.Sprintf("--username %s --password %s --connect jdbc:%s://%s%s?%s", u.User.Username(), password, scheme, u.Host, u.Path, plain)
}

// typedRows returns the columns and the rows of an Avro or Parquet file.
func typedRows(t *testing.T, address string) (columns string, rows []string) {
	in, err := format.Open(t.Context(), address, format.ReadOptions{})
	must(t, err)
	defer in.Close()
	must(t, row.Drain(in.Scan(t.Context(), 1)[0], new(row.Batch), func(b *row.Batch) error {
		for i := range b.Len() {
			var values []string
			for _, value := range b.Row(i).Values() {
				if values = append(values, fmt.Sprintf("%q", value)); value == nil {
					values[len(values)-1] = "NULL"
				}
			}
			rows = append(rows, strings.Join(values, " "))
		}
		return nil
	}))
	return fmt.Sprint(in.Columns), rows
}

// cells returns every version of the cells in the family f of a table, or nothing if there is no such table.
func cells(t *testing.T, namespace *testenv.Namespace, table rpc.Table) (lines []string) {
	store, err := hbase.Open(t.Context(), namespace.URL, hbase.Options{})
	must(t, err)
	defer store.Close()
	scanner := store.Client().Scan(t.Context(), rpc.Scan{Table: table, Family: "f", AllVersions: true})
	defer scanner.Close()
	for b := new(cell.Batch); ; {
		err := scanner.Read(b)
		if errors.Is(err, io.EOF) || errors.Is(err, rpc.ErrTableNotFound) {
			return lines
		}
		must(t, err)
		for i := range b.Len() {
			lines = append(lines, fmt.Sprintf("%s/%s=%s", b.Cell(i).Row, b.Cell(i).Qualifier, b.Cell(i).Value))
		}
	}
}

// zooKeeper returns the generic options that name the test cluster.
func zooKeeper(t *testing.T, namespace *testenv.Namespace) string {
	u, err := url.Parse(namespace.URL)
	must(t, err)
	return "-D hbase.zookeeper.quorum=" + u.Hostname() + " -D hbase.zookeeper.property.clientPort=" + u.Port()
}
