package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rowfold/rowfold/schema"
)

// maxName is the longest name of a target table or family, well within what HBase and file systems allow.
const maxName = 100

// reserved begins the names that stores keep for themselves.
const reserved = "rowfold"

// sharedFamily names the family in which several children stand.
const sharedFamily = "children"

// legal turns a name into one that HBase and every file system accept.
func legal(name string) string {
	var b strings.Builder
	for _, r := range name {
		switch {
		case r > unicode.MaxASCII:
			fmt.Fprintf(&b, "u%04x", r)
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			b.WriteRune(r)
		default:
			b.WriteByte('_')
		}
	}
	name = b.String()
	if name == "" || name[0] == '_' || strings.HasPrefix(strings.ToLower(name), reserved) || name == "zookeeper" {
		name = "t" + name
	}
	return name[:min(len(name), maxName)]
}

// unique returns name, with a number after it if it is taken.
func unique(name string, taken func(string) bool) string {
	numbered := name
	for n := 2; taken(numbered); n++ {
		numbered = fmt.Sprintf("%s_%d", name[:min(len(name), maxName-6)], n)
	}
	return numbered
}

// names holds names that differ in more than letter case, as some file systems ignore that.
type names map[string]bool

func (n names) has(name string) bool { return n[strings.ToLower(name)] }

func (n names) add(name string) string {
	n[strings.ToLower(name)] = true
	return name
}

// invent adds a legal, unused name that is close to wish.
func (n names) invent(wish string) string { return n.add(unique(legal(wish), n.has)) }

func (b *binder) checkName(name string, at path) error {
	if legal(name) != name {
		return b.fault(at, "%q is no legal name: use up to %d ASCII letters, digits and underscores, and begin with neither _ nor %q",
			name, maxName, reserved)
	}
	return nil
}

// families gives a table's members their column families. Children share one where there is no room
// for more, and then the largest keeps a family to itself.
func (b *binder) families(t *Table, at path) error {
	used := names{}
	if t.Family != "" {
		if err := b.checkName(used.add(t.Family), at.to("family")); err != nil {
			return err
		}
	}
	var open []*Child
	var own []string // the children's families
	for i := range t.Children {
		c, at := &t.Children[i], at.to("children", i, "family")
		switch {
		case c.Family == "":
			open = append(open, c)
		case slices.Contains(own, c.Family):
		case used.has(c.Family):
			return b.fault(at, "the family %s is taken; children may share a family with one another, but not with their parent", c.Family)
		case len(own) == MaxFamilies-1:
			return b.fault(at, "%s would have more than %d families; give two children the same family, or leave this line out", t.Name, MaxFamilies)
		default:
			own = append(own, used.add(c.Family))
			if err := b.checkName(c.Family, at); err != nil {
				return err
			}
		}
	}
	if t.Family == "" {
		t.Family = used.invent(t.Name)
	}
	slices.SortStableFunc(open, func(x, y *Child) int { return largestFirst(b.schema.Table(x.Table), b.schema.Table(y.Table)) })
	for i, c := range open {
		switch room := MaxFamilies - 1 - len(own); {
		case room > 1 || room == 1 && i == len(open)-1:
			own = append(own, used.invent(c.Table))
		case room == 1:
			own = append(own, used.invent(sharedFamily))
		}
		c.Family = own[len(own)-1]
	}
	return nil
}

func largestFirst(a, b *schema.Table) int {
	return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name))
}

// targets names the target tables: first as the plan asks, and then the rest.
func (b *binder) targets() error {
	type target struct {
		name *string
		wish string
	}
	var all []target
	for i := range b.Mapping {
		all = append(all, target{&b.Mapping[i].Target, b.Mapping[i].Table})
	}
	for table, h := range b.Homes() {
		for i := range h.Indexes {
			all = append(all, target{&h.Indexes[i].Target, table + "_by_" + strings.Join(h.Indexes[i].Columns, "_")})
		}
	}
	used := names{}
	for _, t := range all {
		if *t.name == "" {
			continue
		}
		at := path("").to("target", *t.name)
		if used.has(*t.name) {
			return b.fault(at, "two target tables are named %s; rename one", *t.name)
		}
		if err := b.checkName(used.add(*t.name), at); err != nil {
			return err
		}
	}
	for _, t := range all {
		if *t.name == "" {
			*t.name = used.invent(t.wish)
		}
	}
	return nil
}
