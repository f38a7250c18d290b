package sqltree

import (
	"regexp"
	"sync"
)

type respelling struct {
	from *regexp.Regexp
	to   string
}

// respellings rewrite syntax of MySQL, MariaDB and SQLite that TiDB's grammar lacks into syntax that uses
// the same tables and columns. They see what spell wrote, whose spacing and letter case are fixed.
var respellings = sync.OnceValue(func() []respelling {
	const balanced = `(?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*`
	re := regexp.MustCompile
	return []respelling{
		{re(` into @\w+(, @\w+)*`), ""},
		{re(` into (out|dump)file '\d+'( (character set \w+|fields|columns|lines|optionally|\w+ by '?\d+'?))*`), ""},
		{re(`\) as \w+(\([^()]*\))? on duplicate `), ") on duplicate "},
		{re(`\binterval \(`), "interval +("},
		{re(`\bjson_table\(([^,]+), ` + balanced + `\)`), "(select $1)"},
		{re(` as (int|integer|varchar\(\d+\))\)`), " as signed)"},
		{re(` (sounds like|glob) `), " like "},
		{re(` (wait '\d+'|indexed by \w+|not indexed)`), ""},
		{re(`^insert or replace `), "replace "},
		{re(`^insert or ignore `), "insert ignore "},
		{re(`^(insert|update) or \w+ `), "$1 "},
	}
})

// parseRespelled is a second try with MySQL's grammar.
func parseRespelled(sql string) *Query {
	original := sql
	for _, r := range respellings() {
		sql = r.from.ReplaceAllString(sql, r.to)
	}
	if sql == original {
		return nil
	}
	return parseMySQL(sql)
}
