package schema

// Kind is the family of a column's type. It fixes the canonical form of the column's values, which is
// the same for every engine: UTF-8 text, except for Binary.
type Kind string

// The kinds, with the canonical form of each.
const (
	// Bool is true or false. MySQL's TINYINT(1) and BIT(n) are Int.
	Bool Kind = "bool"
	// Int is decimal digits with no leading zero, after a minus sign if negative.
	Int Kind = "int"
	// Decimal is digits with no exponent and as many fraction digits as the database keeps (12.50),
	// or NaN, Infinity or -Infinity.
	Decimal Kind = "decimal"
	// Float is the shortest text that reads back as the same number, with an exponent only below 1e-6
	// and from 1e21 (1.5, -0, 1e+21), or NaN, Infinity or -Infinity.
	Float Kind = "float"
	// Text is text, and every type that has no kind of its own, as the database prints it.
	Text Kind = "text"
	// Binary is bytes as they are.
	Binary Kind = "binary"
	// Date is 2006-01-02. MySQL's zero and invalid dates, and PostgreSQL's infinity, -infinity, long
	// years and " BC" suffix stay as the database prints them, here and in DateTime and Instant.
	Date Kind = "date"
	// Time is 15:04:05.999999, with no trailing zero in the fraction. MySQL's may be negative or pass 24 hours.
	Time Kind = "time"
	// DateTime is a Date, a space and a Time, in no time zone.
	DateTime Kind = "datetime"
	// Instant is a DateTime in UTC.
	Instant Kind = "instant"
	// Mixed is a SQLite column whose values have several storage classes. Each is written as a SQL
	// literal: an Int, a Float (with ".0" if it would read as an Int), 'text' or X'0AFF'.
	Mixed Kind = "mixed"
)

// Type is a column's type.
type Type struct {
	Kind Kind `json:"kind"`
	// Declared is the type as the database names it, such as "varchar(20)".
	Declared string `json:"declared,omitempty"`
	// Digits is the most digits that an Int can have (3, 5, 8, 10, 19, or 20 for an unsigned 64-bit
	// integer), or a Decimal's precision. It is 0 for a Decimal without one.
	Digits int `json:"digits,omitempty"`
	// Scale is the number of a Decimal's fraction digits.
	Scale int `json:"scale,omitempty"`
	// Bits is the size of an Int or a Float.
	Bits     int  `json:"bits,omitempty"`
	Unsigned bool `json:"unsigned,omitempty"`
	// Large marks a large object: a BLOB, TEXT, JSON or the like.
	Large bool `json:"large,omitempty"`
	// Collation is the database's name for the collation of Text.
	Collation string `json:"collation,omitempty"`
	// Loose marks a type in which the database can find two values equal although their canonical
	// forms differ: text whose collation ignores case, accents or trailing spaces, 1.0 and 1.00, 0 and -0.
	Loose bool `json:"loose,omitempty"`
}
