package analyze

import (
	"slices"
	"strings"
	"sync"

	"github.com/rowfold/rowfold/internal/sqltext"
	"github.com/rowfold/rowfold/internal/sqltree"
	"github.com/rowfold/rowfold/schema"
)

// catalogue finds a schema's tables and views by the names that statements give them.
type catalogue struct {
	*schema.Schema
	stored map[string][]stored // by name in lower case
	names  map[string]bool     // of tables, views and columns, in lower case
}

// stored is a table or a view.
type stored struct {
	namespace, name string
	table           *schema.Table
	view            func() *sqltree.Query // returns nil if the view cannot be parsed
}

// newCatalogue returns nil if there is no schema.
func newCatalogue(s *schema.Schema) *catalogue {
	if s == nil {
		return nil
	}
	c := &catalogue{s, map[string][]stored{}, map[string]bool{}}
	add := func(fullName string, item stored) {
		if item.name == "" {
			item.name = fullName
			if namespace, name, ok := strings.Cut(fullName, "."); ok && s.Engine == schema.Postgres {
				item.namespace, item.name = strings.Trim(namespace, `"`), strings.Trim(name, `"`)
			}
		}
		if item.namespace == "" && s.Engine == schema.Postgres {
			item.namespace = "public"
		}
		key := strings.ToLower(item.name)
		c.stored[key], c.names[key] = append(c.stored[key], item), true
	}
	for _, t := range s.Tables {
		add(t.Name, stored{namespace: t.Namespace, name: t.Relation, table: t})
		for _, column := range t.Columns {
			c.names[strings.ToLower(column.Name)] = true
		}
	}
	for _, v := range s.Views {
		add(v.Name, stored{view: sync.OnceValue(func() *sqltree.Query {
			f := c.fingerprinter()
			if f.Reset([]byte(v.Query), s.Engine); !f.Next() {
				return nil
			}
			q, _ := sqltree.Parse(string(f.Text), s.Engine)
			return q
		})})
	}
	return c
}

// engine returns the dialect in which to read a script.
func (c *catalogue) engine() schema.Engine {
	if c == nil {
		return ""
	}
	return c.Engine
}

func (c *catalogue) knows(name string) bool { return c != nil && c.names[strings.ToLower(name)] }

func (c *catalogue) fingerprinter() *sqltext.Fingerprinter {
	if c == nil {
		return &sqltext.Fingerprinter{}
	}
	return &sqltext.Fingerprinter{Known: func(name []byte) bool { return c.knows(string(name)) }}
}

// find returns what a name means. It prefers the exact letter case, and then PostgreSQL's default
// namespace, since a log does not show the search path.
func (c *catalogue) find(qualifier, name string) (best stored, ok bool) {
	bestScore := 0
	for _, item := range c.stored[strings.ToLower(name)] {
		if qualifier != "" && c.Engine == schema.Postgres && !strings.EqualFold(qualifier, item.namespace) {
			continue
		}
		score := 1
		if item.name == name {
			score += 2
		}
		if item.namespace == "public" {
			score++
		}
		if score > bestScore {
			best, bestScore = item, score
		}
	}
	return best, bestScore > 0
}

// isOwn reports whether a database's name is the schema's.
func (c *catalogue) isOwn(database string) bool { return strings.EqualFold(database, c.Name) }

// isSystem reports whether a table is one of the server's own.
func isSystem(qualifier, name string) bool {
	system := []string{"information_schema", "performance_schema", "mysql", "sys", "pg_catalog", "pg_toast"}
	return slices.Contains(system, strings.ToLower(qualifier)) ||
		qualifier == "" && (strings.HasPrefix(name, "pg_") || strings.HasPrefix(name, "sqlite_") || name == "dual")
}
