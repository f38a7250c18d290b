package mysql

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

func (*conn) Quote(name string) string        { return source.Quote("`", name) }
func (*conn) Length(column source.Ref) string { return "length(" + column.SQL + ")" }
func (*conn) ComparesTuples() bool            { return false }

// From names the index that has the wanted order, as the optimiser would rather sort a large range.
func (c *conn) From(t *schema.Table, order []string) string {
	if index := c.indexOn(t, order); index != nil {
		return c.Quote(t.Relation) + " FORCE INDEX (" + c.Quote(index.name) + ")"
	}
	return c.Quote(t.Relation)
}

// indexOn returns an index that begins with the columns, or nil.
func (c *conn) indexOn(t *schema.Table, columns []string) *index {
	if r := c.relations[t.Name]; r != nil && len(columns) > 0 {
		for i, index := range r.indexes {
			if len(index.columns) >= len(columns) && slices.Equal(index.columns[:len(columns)], columns) {
				return &r.indexes[i]
			}
		}
	}
	return nil
}

func (*conn) Select(column source.Ref) string {
	switch name := typeName(column.Declared); {
	case column.Kind == schema.Float: // the server prints a FLOAT with six digits, and a double with all
		return column.SQL + " * 1e0"
	case name == "bit" || name == "year":
		return "CAST(" + column.SQL + " AS UNSIGNED)"
	case column.Kind != schema.Text && strings.Contains(column.Declared, "zerofill"):
		return column.SQL + " + 0"
	case !isUTF8(charset(column.Collation)):
		converted := "CONVERT(" + column.SQL + " USING utf8mb4)"
		if !mayLackUnicode(column.Type) {
			return converted
		}
		// The server makes a question mark of a character that it cannot convert.
		return fmt.Sprintf("IF(char_length(replace(%[1]s, '?', '')) = char_length(replace(%[2]s, '?', '')), %[2]s, "+
			"concat(_utf8mb4 X'%[3]X', hex(left(%[1]s, 40))))", column.SQL, converted, unconverted)
	}
	return column.SQL
}

// Literal writes every value in hexadecimal, which needs no escapes.
func (*conn) Literal(column *schema.Column, value []byte) string {
	if column.Kind == schema.Binary {
		return "X'" + hex.EncodeToString(value) + "'"
	}
	return "_utf8mb4 X'" + hex.EncodeToString(value) + "'"
}

// Refers compares in the parent's collation. Only an inferred key can have another.
func (c *conn) Refers(child, parent source.Ref) string {
	if parent.Collation != "" && parent.Collation != child.Collation {
		child.SQL = "CONVERT(" + child.SQL + " USING " + charset(parent.Collation) + ") COLLATE " + c.Quote(parent.Collation)
	}
	return parent.SQL + " = " + child.SQL
}
