package sqltext_test

import (
	"bufio"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/rowfold/rowfold/internal/sqltext"
	"github.com/rowfold/rowfold/schema"
)

const my, pg = schema.MySQL, schema.Postgres

func fingerprints(text string, engine schema.Engine) (string, []int) {
	var f sqltext.Fingerprinter
	var texts []string
	var lists []int
	for f.Reset([]byte(text), engine); f.Next(); {
		texts, lists = append(texts, string(f.Text)), append(lists, f.Lists...)
	}
	return strings.Join(texts, "; "), lists
}

func TestFingerprints(t *testing.T) {
	for _, c := range []struct {
		engine    schema.Engine
		sql, want string
		lists     []int
	}{
		{my, "SELECT  A.x,COUNT( * )\nFROM `T` a # note\nWHERE b=-1.5e-3 -- it's\n", "select a.x, count(*) from `T` a where b = ?", nil},
		{my, `select 'it\'s', "a""b", _binary 'x', x'0f', 0x1F, N'x', .5, TRUE, a-1, 5--1 from 2fa`, "select ?, ?, ?, ?, ?, ?, ?, ?, a - ?, ? - ? from 2fa", nil},
		{my, "select /*!40001 SQL_NO_CACHE */ 1 from t where a is not null and b = null", "select ? from t where a is not null and b = ?", nil},
		{my, "select 1 from t where a in (1) and (b,c) in ((1,2),(3,4)) and d in (e, f)", "select ? from t where a in (?, ...) and (b, c) in ((?, ?), ...) and d in (e, f)", []int{1, 2}},
		{my, "select 1 from t where a in (select 1, 1)", "select ? from t where a in (select ?, ?)", nil},
		{my, "insert into t values (1,now()),(2,null) on duplicate key update a=values(a), b=1", "insert into t values (?, now()) on duplicate key update a = values (a), b = ?", nil},
		{my, "insert into t values (1,'a'),(2,'cut sho", "insert into t values (?, ?)", nil},
		{my, "SELECT `a` . `b` FROM `a` WHERE `c` IN (...) LIMIT ?, ...", "select `a`.`b` from `a` where `c` in (?, ...) limit ?, ?", []int{1}},
		{my, `select trim("x" from "secret"), "secret" as "Title" from t`, `select trim(? from ?), ? as "Title" from t`, nil},
		{my, "select a.b-c from t where a = hunter@example.com or a = j.doe+x@my-host.org", "select a.b - c from t where a = ? or a = ?", nil},
		{my, "SELECT * FROM t WHERE a > (_charset) (hex) AND b = (_charset) ?", "select * from t where a > ? and b = ?", nil},
		{my, "SET PASSWORD = 'x'; ; select 1;", "; select ?", nil},
		{pg, `select 'C:\', E'\'', $$'$$, $a$ $$ $a$, $12, U&'x' /* a /* b */ c */ from "T"`, `select ?, ?, ?, ?, ?, ? from "T"`, nil},
		{pg, "select a ? 'k', b#>>'{x}', c~*'x' from t where d = any(array['a'::text,'b'::text])", "select a ?? ?, b #>> ?, c ~* ? from t where d = any(array[?::text, ...])", []int{2}},
		{pg, `DECLARE "c_17" NO SCROLL CURSOR FOR select 1`, "select ?", nil},
		{"", `select "a" from "t" where "b" == "secret" and c in ("secret")`, `select "a" from "t" where "b" = ? and c in (?, ...)`, []int{1}},
		{"", `select "secret" from t where a is distinct from "secret"`, `select ? from t where a is distinct from ?`, nil},
		{"", `select [a b], 'C:\', 'it\'s' from t where a = :a and b = %s and c = %(c)s and d = ?1`, `select "a b", ?, ? from t where a = ? and b = ? and c = ? and d = ?`, nil},
	} {
		if got, lists := fingerprints(c.sql, c.engine); got != c.want || !slices.Equal(lists, c.lists) {
			t.Errorf("%s\n got %s %v\nwant %s %v", c.sql, got, lists, c.want, c.lists)
		}
	}
}

func TestNoStringOrCommentChangesAFingerprint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab '\"`\\;$?#-/*(),\né")), 0, 12, -1).Draw(t, "text")
		doubled, line := strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, "\n", " ")
		escaped := strings.NewReplacer(`\`, `\\`, `'`, `\'`, `"`, `\"`).Replace(text)
		for engine, literals := range map[schema.Engine][]string{
			my: {"'" + escaped + "'", `"` + escaped + `"`},
			pg: {"'" + doubled + "'", "E'" + escaped + "'", "$tag$" + text + "$tag$"},
		} {
			for _, literal := range literals {
				sql := "select a from t -- " + line + "\nwhere b = " + literal + " and c = " + literal
				if got, _ := fingerprints(sql, engine); got != "select a from t where b = ? and c = ?" {
					t.Fatalf("%s: %s gives %s", engine, sql, got)
				}
			}
		}
	})
}

func split(script string) (statements []string) {
	s := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(script)))
	for s.Split(sqltext.Split("")); s.Scan(); {
		statements = append(statements, strings.TrimSpace(s.Text()))
	}
	return statements
}

func TestSplit(t *testing.T) {
	want := []string{
		"select ';' /* ; */ from a", "select 1\nunion all\nselect 2", "insert into a (x)\nselect x from b\nfor\nupdate",
		"with c as (\nselect 1)\ndelete from a", "update a set x = $$;$$", "delete from a",
	}
	for _, separator := range []string{";", ";;\r\n\r\n", "\n", "\\G\n\\timing\n"} {
		if got := split("-- it's a title\n" + strings.Join(want, separator)); !slices.Equal(got, want) {
			t.Errorf("separated by %q: got %q", separator, got)
		}
	}
}

func FuzzFingerprint(f *testing.F) {
	f.Add("insert into t values (1, 'a'), ((2), \"b\") on x in (1,,2, array[$1, :a], ) /* x */; select %(a)s, [b], .5e+")
	f.Fuzz(func(t *testing.T, sql string) {
		for _, engine := range []schema.Engine{my, pg, ""} {
			if text, lists := fingerprints(sql, engine); strings.Count(text, sqltext.More) < len(lists) {
				t.Fatalf("%s has fewer lists than %v", text, lists)
			}
		}
		if len(sql) < 1000 && len(strings.Join(split(sql), "")) > len(sql) {
			t.Fatal("the statements overlap")
		}
	})
}
