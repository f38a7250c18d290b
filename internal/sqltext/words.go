package sqltext

// role is what the fingerprinter needs to know of the token before the current one.
type role uint8

const (
	nothing  role = iota // the start, or a token that no space follows
	operand              // a literal or a closing bracket
	name                 // a name, or a keyword that may be one
	operator             // a symbol
	compares             // a comparison, which a value usually follows
	keyword
	naming // a keyword that a name follows
	in
	is // IS and IS NOT
	values
	array
	constant // NULL, TRUE and FALSE
)

func roleOf(lower []byte) role {
	switch string(lower) {
	case "select", "where", "and", "or", "not", "on", "set", "by", "having", "limit", "offset", "case", "when",
		"using", "exists", "union", "all", "distinct", "returning", "with", "over", "lateral", "interval", "conflict":
		return keyword
	case "like", "ilike", "between", "then", "else":
		return compares
	case "from", "join", "into", "update", "as":
		return naming
	case "in":
		return in
	case "is":
		return is
	case "values":
		return values
	case "array":
		return array
	case "null", "true", "false":
		return constant
	}
	return name
}

// Verb is what the first word of a statement says of it.
type Verb uint8

// The classes of first word.
const (
	Unknown Verb = iota // no statement begins so
	Rows                // it may read or write rows
	Command             // it does something else, as SET, COMMIT and DDL do
)

func verbOf(lower []byte) Verb {
	switch string(lower) {
	case "select", "insert", "update", "delete", "replace", "with", "merge", "table", "values", "declare", "(":
		return Rows
	case "abort", "alter", "analyse", "analyze", "attach", "backup", "begin", "binlog", "cache", "call", "change",
		"check", "checkpoint", "checksum", "clone", "close", "cluster", "comment", "commit", "copy", "create",
		"deallocate", "delimiter", "desc", "describe", "detach", "discard", "do", "drop", "end", "execute", "explain",
		"fetch", "flush", "get", "grant", "handler", "help", "import", "install", "kill", "listen", "load", "lock",
		"move", "notify", "optimize", "pragma", "prepare", "purge", "reassign", "refresh", "reindex", "release",
		"rename", "repair", "reset", "restart", "revoke", "rollback", "savepoint", "security", "set", "show",
		"shutdown", "signal", "start", "stop", "truncate", "uninstall", "unlisten", "unlock", "use", "vacuum", "xa":
		return Command
	}
	return Unknown
}

func appendLower(dst, text []byte) []byte {
	n := len(dst)
	dst = append(dst, text...)
	for i, c := range dst[n:] {
		if c-'A' < 26 {
			dst[n+i] = c | 0x20
		}
	}
	return dst
}
