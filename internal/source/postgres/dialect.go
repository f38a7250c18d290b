package postgres

import (
	"encoding/hex"
	"strings"

	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

func (*conn) Quote(name string) string { return source.Quote(`"`, name) }
func (*conn) ComparesTuples() bool     { return true }

// From leaves out the tables that inherit from a table, as each is read by itself.
func (c *conn) From(t *schema.Table, _ []string) string {
	if r := c.relations[t.Name]; r != nil && r.partitioned {
		return c.qualified(t)
	}
	return "ONLY " + c.qualified(t)
}

func (c *conn) qualified(t *schema.Table) string {
	return c.Quote(t.Namespace) + "." + c.Quote(t.Relation)
}

func (c *conn) Select(column source.Ref) string {
	if c.base(column).oid == moneyOID {
		return column.SQL + "::numeric"
	}
	return column.SQL
}

func (*conn) Length(column source.Ref) string {
	if column.Kind == schema.Binary {
		return "octet_length(" + column.SQL + ")"
	}
	return "octet_length(" + column.SQL + "::text)"
}

func (*conn) Literal(column *schema.Column, value []byte) string {
	if column.Kind == schema.Binary {
		return `'\x` + hex.EncodeToString(value) + "'"
	}
	return source.Quote("'", string(value))
}

// Refers compares in the parent's type and collation, with the operator of that type.
func (c *conn) Refers(child, parent source.Ref) string {
	from, to := c.base(child), c.base(parent)
	switch {
	case from.oid == to.oid:
	case child.Kind == schema.Text && parent.Kind == schema.Text && to.collation != "":
		child.SQL += "::" + to.name
	case child.Kind == schema.Text || parent.Kind == schema.Text: // no declared key is like this
		return parent.SQL + "::text = " + child.SQL + "::text"
	}
	if to.collation != "" {
		child.SQL += " COLLATE " + to.collation
	}
	return strings.Join([]string{parent.SQL, to.equals, child.SQL}, " ")
}

func (c *conn) base(column source.Ref) baseType {
	if r := c.relations[column.Table.Name]; r != nil {
		return r.types[column.Name]
	}
	return baseType{equals: "="}
}
