package csv

// Escaped is the dialect of Sqoop and Hive: it has no header, and an escape character where CSV doubles a quote.
type Escaped struct {
	Field, Line      byte // the terminators
	Encloser, Escape byte // 0 for none
	Always           bool // every field is enclosed, not only one that holds a terminator
}
