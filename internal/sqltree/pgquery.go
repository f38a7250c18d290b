package sqltree

import (
	"encoding/json"
	"sync"
	_ "unsafe" // for go:linkname

	pgquery "github.com/wasilibs/go-pgquery/parser"
)

// wazeroCPU is what the WebAssembly runtime under PostgreSQL's grammar knows of the processor.
//
//go:linkname wazeroCPU github.com/tetratelabs/wazero/internal/platform.CpuFeatures
var wazeroCPU uint64

// loadPostgres loads the grammar into wazero's interpreter. Compiling it instead takes four times as long
// and more memory than a whole log may use. go-pgquery has no option for this, but wazero interprets on a
// processor that has no features.
var loadPostgres = sync.OnceFunc(func() {
	features := wazeroCPU
	wazeroCPU = 0
	defer func() { wazeroCPU = features }()
	_, _ = pgquery.ParseToJSON("")
})

// parsePostgres asks for the tree as JSON, which costs a fifth of protobuf and nothing at start-up.
func parsePostgres(sql string) *Query {
	loadPostgres()
	text, err := pgquery.ParseToJSON(sql)
	if err != nil {
		return nil
	}
	var tree object
	if json.Unmarshal([]byte(text), &tree) != nil || len(tree.list("stmts")) != 1 {
		return nil
	}
	return pgQuery(tree.list("stmts")[0].get("stmt"))
}

// object is a JSON object. A missing member reads as empty.
type object map[string]any

func asObject(value any) object {
	o, _ := value.(map[string]any)
	return o
}

func (o object) get(key string) object { return asObject(o[key]) }

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return s
}

func (o object) list(key string) []object {
	items, _ := o[key].([]any)
	return each(items, asObject)
}

// names reads a list of String nodes.
func (o object) names(key string) []string {
	return each(o.list(key), func(n object) string { return n.get("String").text("sval") })
}

// open takes apart a node, which is an object with one member that is named after the node's type.
func (o object) open() (kind string, fields object) {
	for kind, fields := range o {
		return kind, asObject(fields)
	}
	return "", nil
}
