package sqltree

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rowfold/rowfold/workload"
)

func pgQuery(n object) *Query {
	kind, n := n.open()
	if kind == "SelectStmt" {
		return pgSelect(n)
	}
	target := pgTable(n.get("relation"))
	q := &Query{
		With: pgWith(n), From: []*From{target}, Where: pgExpr(n.get("whereClause")), Fields: each(n.list("returningList"), pgField),
	}
	set := func(clause object) {
		for _, f := range each(clause.list("targetList"), pgField) {
			q.Set = append(q.Set, Assignment{&Expr{Op: Column, Table: cmp.Or(target.Alias, target.Name), Name: f.Alias}, f.Expr})
		}
	}
	switch kind {
	case "InsertStmt":
		q.Kind, q.Columns = workload.Insert, each(n.list("cols"), func(c object) string { return pgField(c).Alias })
		if rows := n.get("selectStmt").get("SelectStmt").list("valuesLists"); rows != nil {
			q.Values = pgItems(rows[0])
		} else if n["selectStmt"] != nil {
			q.Source = pgQuery(n.get("selectStmt"))
		}
		set(n.get("onConflictClause"))
		q.Upsert = n["onConflictClause"] != nil
		q.Conflict = each(n.get("onConflictClause").get("infer").list("indexElems"), func(c object) string { return pgField(c).Alias })
		q.Rest = pgChildren(n.get("onConflictClause")["whereClause"])
	case "UpdateStmt":
		q.Kind, q.From = workload.Update, append(q.From, each(n.list("fromClause"), pgFrom)...)
		set(n)
	case "DeleteStmt":
		q.Kind, q.From = workload.Delete, append(q.From, each(n.list("usingClause"), pgFrom)...)
	case "MergeStmt":
		q.Kind = workload.Update
		q.From[0] = &From{Left: target, Right: pgFrom(n.get("sourceRelation")), KeepRight: true, On: pgExpr(n.get("joinCondition"))}
		for _, when := range n.list("mergeWhenClauses") {
			_, when = when.open()
			set(when)
			q.Rest = append(q.Rest, pgChildren([]any{when["condition"], when["values"]})...)
		}
	default:
		return nil
	}
	return q
}

func pgSelect(n object) *Query {
	q := &Query{Kind: workload.Select, With: pgWith(n), Limit: n["limitCount"] != nil, Offset: n["limitOffset"] != nil}
	if n["larg"] != nil {
		q.Arms = []*Query{pgSelect(n.get("larg")), pgSelect(n.get("rarg"))}
		return q
	}
	q.From, q.Fields, q.Where = each(n.list("fromClause"), pgFrom), each(n.list("targetList"), pgField), pgExpr(n.get("whereClause"))
	q.Grouped, q.Distinct = n["groupClause"] != nil, n["distinctClause"] != nil
	q.Rest = pgChildren([]any{n["groupClause"], n["havingClause"], n["windowClause"], n["distinctClause"], n["valuesLists"]})
	q.Order = each(n.list("sortClause"), func(by object) Sort {
		_, by = by.open()
		return Sort{pgExpr(by.get("node")), by.text("sortby_dir") == "SORTBY_DESC"}
	})
	return q
}

func pgWith(n object) []CTE {
	with := n.get("withClause")
	return each(with.list("ctes"), func(c object) CTE {
		_, c = c.open()
		return CTE{c.text("ctename"), c.names("aliascolnames"), pgQuery(c.get("ctequery")), with["recursive"] != nil}
	})
}

func pgField(n object) Field {
	_, n = n.open()
	return Field{pgExpr(n.get("val")), n.text("name")}
}

func pgTable(n object) *From {
	alias := n.get("alias")
	return &From{Qualifier: n.text("schemaname"), Name: n.text("relname"), Alias: alias.text("aliasname"), Columns: alias.names("colnames")}
}

func pgFrom(n object) *From {
	kind, n := n.open()
	f := pgTable(n)
	switch kind {
	case "RangeVar":
	case "RangeTableSample":
		return pgFrom(n.get("relation"))
	case "RangeSubselect":
		f.Query = pgQuery(n.get("subquery"))
	case "JoinExpr":
		side := n.text("jointype")
		f.KeepLeft, f.KeepRight = side == "JOIN_LEFT" || side == "JOIN_FULL", side == "JOIN_RIGHT" || side == "JOIN_FULL"
		f.Left, f.Right = pgFrom(n.get("larg")), pgFrom(n.get("rarg"))
		f.On, f.Using, f.Natural = pgExpr(n.get("quals")), n.names("usingClause"), n["isNatural"] != nil
	default:
		f.Call = node(Other, pgChildren(map[string]any(n))...)
	}
	return f
}

func pgItems(list object) []*Expr { return each(list.get("List").list("items"), pgExpr) }

func pgExpr(n object) *Expr {
	kind, n := n.open()
	switch kind {
	case "":
		return nil
	case "ColumnRef":
		names := append([]string{""}, n.names("fields")...)
		e := &Expr{Op: Column, Table: names[len(names)-2], Name: names[len(names)-1]}
		if e.Name == "" {
			e.Op = Star
		}
		return e
	case "A_Const":
		if number, ok := n.get("ival")["ival"].(float64); ok {
			return constant(int(number))
		}
		number, _ := strconv.Atoi(n.get("sval").text("sval"))
		return constant(number)
	case "SetToDefault":
		return node(Default)
	case "TypeCast":
		return cast(pgExpr(n.get("arg")))
	case "RowExpr":
		return node(Row, each(n.list("args"), pgExpr)...)
	case "BoolExpr":
		switch n.text("boolop") {
		case "AND_EXPR":
			return node(And, each(n.list("args"), pgExpr)...)
		case "OR_EXPR":
			return either(each(n.list("args"), pgExpr)...)
		}
	case "A_Expr":
		if e := pgComparison(n); e != nil {
			return e
		}
	case "SubLink":
		return pgSubquery(n)
	case "FuncCall":
		if n["over"] != nil {
			return node(Window, pgChildren(map[string]any(n))...)
		}
		if names := n.names("funcname"); isAggregate(names[len(names)-1]) {
			return node(Aggregate, pgChildren(map[string]any(n))...)
		}
	}
	return node(Other, pgChildren(map[string]any(n))...)
}

// pgComparison converts the operators that can lead to rows, and returns nil for the rest.
func pgComparison(n object) *Expr {
	right := n.get("rexpr")
	left := func() *Expr { return pgExpr(n.get("lexpr")) }
	if n["lexpr"] == nil {
		return nil
	}
	switch n.text("kind") + " " + strings.Join(n.names("name"), ".") {
	case "AEXPR_OP =", "AEXPR_NOT_DISTINCT =":
		return node(Equal, left(), pgExpr(right))
	case "AEXPR_OP <", "AEXPR_OP <=", "AEXPR_OP >", "AEXPR_OP >=":
		return node(Compare, left(), pgExpr(right))
	case "AEXPR_BETWEEN BETWEEN":
		bounds := pgItems(right)
		return between(left(), bounds[0], bounds[1])
	case "AEXPR_IN =":
		return node(In, append([]*Expr{left()}, pgItems(right)...)...)
	case "AEXPR_OP_ANY =":
		if right["TypeCast"] != nil {
			right = right.get("TypeCast").get("arg")
		}
		if items := right.get("A_ArrayExpr").list("elements"); items != nil {
			return node(In, append([]*Expr{left()}, each(items, pgExpr)...)...)
		}
		return node(In, left(), pgExpr(right))
	}
	return nil
}

func pgSubquery(n object) *Expr {
	e := &Expr{Op: Subquery, Query: pgQuery(n.get("subselect"))}
	switch kind, operator := n.text("subLinkType"), strings.Join(n.names("operName"), "."); {
	case kind == "EXISTS_SUBLINK":
		e.Op = Exists
	case kind == "ANY_SUBLINK" && (operator == "" || operator == "="):
		e.Op, e.Args = In, []*Expr{pgExpr(n.get("testexpr"))}
	case kind != "EXPR_SUBLINK":
		return node(Other, append(pgChildren(n["testexpr"]), e)...)
	}
	return e
}

func isAggregate(function string) bool {
	switch function {
	case "count", "sum", "avg", "min", "max", "every", "bool_and", "bool_or", "bit_and", "bit_or", "stddev", "variance",
		"percentile_cont", "percentile_disc", "group_concat":
		return true
	}
	return strings.HasSuffix(function, "_agg")
}

// pgChildren converts the outermost nodes in a JSON value. Node types alone begin with a capital.
func pgChildren(value any) (found []*Expr) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, pgChildren(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key == "String" { // a name
				return nil
			}
			if key[0] <= 'Z' {
				return []*Expr{pgExpr(value)}
			}
			found = append(found, pgChildren(value[key])...)
		}
	}
	return found
}
