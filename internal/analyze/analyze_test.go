package analyze

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

func shop(engine schema.Engine) *schema.Schema {
	s := &schema.Schema{Engine: engine, Name: "shop", Views: []schema.View{
		{Name: "full_cart", Query: "select c.id as cart, c.owner, l.item from cart c join line l on l.cart_id = c.id where l.qty = 1"},
		{Name: "loop", Query: "select * from loop a, loop b"},
	}}
	for _, definition := range []string{"cart id owner made", "Item item Name", "line cart_id item qty"} {
		names := strings.Fields(definition)
		t := &schema.Table{Name: names[0]}
		for _, name := range names[1:] {
			t.Columns = append(t.Columns, schema.Column{Name: name})
		}
		s.Tables = append(s.Tables, t)
	}
	return s
}

// describe writes each use as table(columns read) and its other facts, and then the joins.
func describe(p *workload.Pattern) string {
	var parts []string
	for _, u := range p.Uses {
		text := u.Table + "(" + strings.Join(u.Read, " ") + ")"
		if u.Write != "" {
			text += fmt.Sprint(" ", u.Write, u.Written)
		}
		for _, b := range u.Equal {
			if text += fmt.Sprintf(" %s=?%d", b.Column, b.Param); b.List > 0 {
				text += fmt.Sprint("*", b.Values)
			}
		}
		for _, column := range u.Range {
			text += " " + column + "<>"
		}
		for _, o := range u.Order {
			text += " by " + o.Column + map[bool]string{true: " desc"}[o.Descending]
		}
		parts = append(parts, text+map[bool]string{true: " limit"}[u.Limit])
	}
	for _, j := range p.Joins {
		parts = append(parts, fmt.Sprintf("%d%v%s%d%v", j.Left, j.LeftColumns, map[bool]string{false: "=", true: "->"}[j.Outer], j.Right, j.RightColumns))
	}
	return strings.Join(parts, ", ")
}

func expect(t *testing.T, s *schema.Schema, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		p, err := Statement(c[0], s)
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got := describe(p); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

var portable = [][2]string{
	{"select * from CART where 5 = id", "cart(id owner made) id=?1"},
	{"select name from item where item in (1, 2, 3)", "Item(item Name) item=?1*3"},
	{"select 1 from line where (cart_id, item) in ((1, 2), (3, 4)) and qty between 1 and 9", "line(cart_id item qty) cart_id=?2*2 item=?3*2 qty<>"},
	{"select id from cart where id = 1 or owner = 2", "cart(id owner)"},
	{"select made from cart where id = 1 or 2 = id or id = 3", "cart(id made) id=?1*3"},
	{"select id, rank() over (order by made) from cart limit 1", "cart(made id)"},
	{"select r from (select id, rank() over (order by made) r from cart) c where id = 1", "cart(made id)"},
	{"select r from line, (select id, rank() over () r from cart) c where id = cart_id and cart_id = 1", "line(cart_id) cart_id=?1, cart(id), 1[id]->0[cart_id]"},
	{"select id from cart where not id = 1 and owner not in (2) and made = now()", "cart(id owner made) made=?0"},
	{"select made as m from cart where owner = 1 order by m desc, id limit 5", "cart(owner made id) owner=?1 by made desc by id limit"},
	{"select count(*) from cart limit 1", "cart()"},
	{"select id from cart order by lower(owner), id limit 1", "cart(owner id)"},
	{"select qty from cart, line where cart_id = id and id = 7", "cart(id) id=?1, line(cart_id qty), 0[id]=1[cart_id]"},
	{"select 1 from cart a join cart b on a.owner = b.owner and a.made = b.made", "cart(owner made), cart(owner made), 0[owner made]=1[owner made]"},
	{"select 1 from line join item using (item) where item = 2", "line(item) item=?2, Item(item), 0[item]=1[item]"},
	{"select 1 from line natural join item", "line(item), Item(item), 0[item]=1[item]"},
	{"select 1 from cart left join line on cart_id = id and owner = 1 and qty = 2", "cart(id owner), line(cart_id qty) qty=?3, 0[id]->1[cart_id]"},
	{"select 1 from cart left join line on cart_id = id where qty = 2", "cart(id), line(cart_id qty) qty=?2, 0[id]=1[cart_id]"},
	{"select 1 from line right join cart on cart_id = id", "line(cart_id), cart(id), 1[id]->0[cart_id]"},
	{"select id from cart where exists (select * from line where cart_id = id)", "cart(id), line(cart_id), 0[id]=1[cart_id]"},
	{"select id from cart where not exists (select * from line where cart_id = id and owner = 1)", "cart(id owner), line(cart_id), 0[id]->1[cart_id]"},
	{"select (select sum(qty) from line where cart_id = id) from cart limit 1", "cart(id) limit, line(cart_id qty), 0[id]->1[cart_id]"},
	{"select 1 from cart where id in (select cart_id from line where item = 3)", "cart(id), line(item cart_id) item=?2, 0[id]=1[cart_id]"},
	{"select owner from (select * from cart) c where c.id = 1", "cart(id owner) id=?1"},
	{"select 1 from (select id from cart limit 9) c where c.id = 1", "cart(id) limit"},
	{"with cart(k) as (select owner from cart) select 1 from cart where k = 1", "cart(owner) owner=?2"},
	{"with recursive r as (select id from cart union select cart_id from line, r) select id from r where id = 1", "cart(id) id=?1, line(cart_id) cart_id=?1"},
	{"select item from full_cart where cart = 4", "cart(id) id=?1, line(cart_id qty item) qty=?0, 0[id]=1[cart_id]"},
	{"select 1 from cart, nowhere where id = k", "cart(id)"},
	{"insert into line values (1, 2, default), (3, 4, 5)", "line() insert[cart_id item qty] cart_id=?1 item=?2"},
	{"insert into line (item) select id from cart where owner = 1", "line() insert[item], cart(owner id) owner=?1"},
	{"update line set qty = qty + 1 where cart_id = 2", "line(cart_id qty) update[qty] cart_id=?2"},
	{"delete from cart where made < 5", "cart(made) delete[] made<>"},
}

func TestStatements(t *testing.T) {
	for _, engine := range []schema.Engine{schema.MySQL, schema.Postgres, schema.SQLite} {
		expect(t, shop(engine), portable)
	}
	expect(t, shop(schema.MySQL), [][2]string{
		{"update cart join line on cart_id = id set qty = 0", "cart(id), line(cart_id) update[qty], 0[id]=1[cart_id]"},
		{"delete l from cart, line l where cart_id = id", "cart(id), line(cart_id) delete[], 0[id]=1[cart_id]"},
		{"insert into cart set id = 1 on duplicate key update made = values(made)", "cart() insert[id made] id=?1"},
		{"select sql_calc_found_rows id from cart limit 1", "cart(id)"},
		{"select owner from shop.cart, crm.line", "cart(owner)"},
		{`select "owner" from "cart" where owner = "made"`, "cart(owner) owner=?1"},
	})
	expect(t, shop(schema.Postgres), [][2]string{
		{"select made::date from public.cart where id = any($1) and owner = $2::int", "cart(id owner made) id=?1*1 owner=?2"},
		{"select 1 from cart where id = any(array[1, 2]::int[]) and made::date = '2020-01-01'", "cart(id made) id=?2*2"},
		{"select 1 from cart full join line on cart_id = id and qty = 1", "cart(id), line(cart_id qty), 0[id]->1[cart_id]"},
		{"select id from only cart", "cart(id)"},
		{"select id from only cart where id = 1 or id = 2", "cart(id) id=?1*2"},
		{"select id, sum(made) over () from only cart limit 1", "cart(made id)"},
		{"update line set item = 1 from item i where i.item = line.item returning qty", "line(item qty) update[item], Item(item), 0[item]=1[item]"},
		{"with d as (delete from line returning cart_id) select 1 from d a, d b", "line() delete[]"},
		{"select 1 from cart left join lateral (select qty from line where cart_id = id limit 1) l on true", "cart(id), line(cart_id) limit, 0[id]->1[cart_id]"},
	})
}

func TestStatementsWithoutASchema(t *testing.T) {
	expect(t, nil, [][2]string{
		{"select * from `Cart` where ID = 1", "cart(id *) id=?1"},
		{"select n, c.x from cart c join line l on l.cart_id = c.id", "cart(id x), line(cart_id), 0[id]=1[cart_id]"},
		{"select count(*) as n from cart having n > 1 order by n", "cart()"},
		{"select 1 from (select * from cart) c join line using (k) where c.id = 1", "cart(k id) id=?2, line(k), 0[k]=1[k]"},
		{"select 1 from information_schema.tables, pg_class", ""},
	})
}

func TestStatementErrorsQuoteNothing(t *testing.T) {
	for sql, want := range map[string]string{
		"-- secret": "empty", "set a = 'secret'": "not a SELECT", "select secret secret secret": "cannot parse",
		"select 1 from cart; select 2": "several", "select 1 from secret": "none of", "select 1 from loop": "expands",
	} {
		_, err := Statement(sql, shop(schema.MySQL))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}

func collect(t *testing.T, s *schema.Schema, budget int, log string) *workload.Workload {
	t.Helper()
	c := NewCollector(t.Context(), s)
	c.census.budget = budget
	_, err := c.ReadLog(t.Context(), strings.NewReader(log))
	w := c.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestNoLiteralReachesAWorkload(t *testing.T) {
	w := collect(t, nil, shapeBudget, `
		1 Query	select /* secret */ a from t where b = 'secret' and c in ("secret", 31337) -- secret
		1 Query	select a from t where b = 'C:\' and c = 'secret word'
		1 Query	create user secret identified by 'secret'
		1 Query	secret', 31337)
		1 Query	select a from t where b = 'secret
`)
	text, err := json.Marshal(w)
	if err != nil || w.Statements != 5 || w.Unparsed != 2 || strings.Contains(string(text), "secret") || strings.Contains(string(text), "31337") {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestOtherDatabasesAreLeftOut(t *testing.T) {
	const log = `
		1 Connect	app@host on shop using TCP/IP
		2 Connect	app@host on crm using TCP/IP
		1 Query	select 1 from cart where id in (1); select 1 from cart where id in (1, 2, 3, 4)
		1 Query	select 1 from crm.line
		2 Query	select 1 from cart where id in (1, 2, 3, 4)
		2 Query	select 1 from shop.item
		2 Query	commit
`
	s := shop(schema.MySQL)
	w := collect(t, s, shapeBudget, log)
	if w.Statements != 2 || w.Batched != 1 || w.Elsewhere != 3 || len(w.Patterns) != 2 || w.Patterns[0].Count != 2 || w.Patterns[0].Uses[0].Equal[0].Values != 3 {
		t.Errorf("got %+v", w)
	}
	s.Name = "copy_of_shop"
	if w = collect(t, s, shapeBudget, log); w.Statements != 5 || len(w.Patterns) != 3 || len(w.Notes) != 1 {
		t.Errorf("under another name: got %+v", w)
	}
}

func TestRarePatternsAreDroppedButCounted(t *testing.T) {
	var log strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&log, "select %d from cart where id = 1; select qty as a%[1]d from cart, line;\n", i)
	}
	w := collect(t, shop(schema.MySQL), 100_000, log.String())
	if w.Statements != 20_000 || len(w.Patterns) > 120 || w.Patterns[0].Count != 10_000 || w.Rare != int64(10_001-len(w.Patterns)) {
		t.Errorf("got %d statements, %d patterns, %d rare", w.Statements, len(w.Patterns), w.Rare)
	}
	if len(w.Correlation) != 1 || w.Correlation[0] != (workload.Pair{A: "cart", B: "line", Count: 10_000}) {
		t.Errorf("got %v", w.Correlation)
	}
}

func FuzzStatement(f *testing.F) {
	for _, c := range portable {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, s := range []*schema.Schema{nil, shop(schema.Postgres)} {
			p, err := Statement(sql, s)
			if err != nil {
				continue
			}
			for _, j := range p.Joins {
				if j.Left == j.Right || max(j.Left, j.Right) >= len(p.Uses) || len(j.LeftColumns) != len(j.RightColumns) {
					t.Fatalf("%s has a wrong join", describe(p))
				}
			}
		}
	})
}
