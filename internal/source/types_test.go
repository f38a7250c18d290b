package source_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/schema"
)

// typed is a declared type, what it is catalogued as, and pairs of a literal and its canonical form.
type typed struct {
	declared, described string
	values              []string
}

func of(declared, described string, values ...string) typed {
	return typed{declared, described, values}
}

func describe(t schema.Type) string {
	words := []string{string(t.Kind)}
	add := func(wanted bool, word string) {
		if wanted {
			words = append(words, word)
		}
	}
	add(t.Digits > 0, strconv.Itoa(t.Digits))
	add(t.Scale > 0, "."+strconv.Itoa(t.Scale))
	add(t.Unsigned, "unsigned")
	add(t.Large, "large")
	add(t.Loose, "loose")
	return strings.Join(words, " ")
}

// checkTypes stores the types side by side in one table, with NULL below each one's values.
func checkTypes(t *testing.T, d *testenv.Database, before string, types []typed) {
	columns, rows := "id INT PRIMARY KEY", 0
	for i, c := range types {
		columns, rows = columns+fmt.Sprintf(", c%d %s", i, c.declared), max(rows, len(c.values)/2+1)
	}
	script, want := before+"CREATE TABLE t ("+columns+");", make([][]string, rows)
	for r := range want {
		script += "INSERT INTO t VALUES (" + strconv.Itoa(r)
		for _, c := range types {
			literal, canonical := "NULL", "∅"
			if 2*r < len(c.values) {
				literal, canonical = c.values[2*r], c.values[2*r+1]
			}
			script, want[r] = script+", "+literal, append(want[r], canonical)
		}
		script += ");"
	}
	d.Exec(script)
	s := open(t, d.URL)
	table := s.Table("t")
	self := source.Join{Key: schema.ForeignKey{Columns: table.Key, Referenced: table.Key}, Table: table, Columns: table.ColumnNames()[1:]}
	direct := s.rows(source.Query{Table: table, Columns: self.Columns, Order: table.Key})
	same(t, "joined rows", s.rows(source.Query{Table: table, Columns: []string{}, Joins: []source.Join{self}, Order: table.Key}), direct)
	for i, c := range types {
		same(t, c.declared, describe(table.Columns[i+1].Type), c.described)
		for r := range want {
			same(t, "a value of "+c.declared, strings.Split(direct[r], "|")[i], want[r][i])
		}
		points := s.sample("t", rows, self.Columns[i])
		for _, p := range points {
			if !strings.Contains(strings.Join(direct, "|"), text(p.Values)) {
				t.Errorf("%s was sampled as %q", c.declared, text(p.Values))
			}
		}
	}
}

func TestPostgresTypes(t *testing.T) {
	d := testenv.Postgres(t)
	for _, setting := range []string{
		"DateStyle = 'German'", "TimeZone = 'America/Sao_Paulo'", "IntervalStyle = 'sql_standard'", "extra_float_digits = -5",
		"bytea_output = 'escape'", "client_encoding = 'LATIN1'", "standard_conforming_strings = off", "search_path = nowhere",
	} {
		d.Exec("ALTER DATABASE " + d.Name + " SET " + setting)
	}
	long := "-" + strings.Repeat("1234567890", 30) + "." + strings.Repeat("0", 200) + "1"
	checkTypes(t, d, `CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (a int, b text); CREATE EXTENSION citext;
		CREATE DOMAIN price AS numeric(6, 2); CREATE DOMAIN fee AS price CHECK (VALUE > 0); CREATE DOMAIN cash AS money;`, []typed{
		of("bool", "bool", "true", "true", "false", "false"),
		of("smallint", "int 5", "-32768", "-32768"),
		of("int", "int 10", "-2147483648", "-2147483648", "2147483647", "2147483647"),
		of("bigint", "int 19", "-9223372036854775808", "-9223372036854775808", "9223372036854775807", "9223372036854775807"),
		of("oid", "int 10 unsigned", "4294967295", "4294967295"),
		of("numeric", "decimal loose", "0.142857142857142857142857142857", "0.142857142857142857142857142857", "1e30", "1"+strings.Repeat("0", 30),
			"'Infinity'", "Infinity", "'-Infinity'", "-Infinity", "1.50", "1.50", long, long),
		of("numeric(6,3)", "decimal 6 .3 loose", "'NaN'", "NaN", "0", "0.000", "-0.001", "-0.001"),
		of("numeric(5,0)", "decimal 5 loose", "70", "70", "-3", "-3", "0", "0"),
		of("numeric(50,10)", "decimal 50 .10 loose", "-0.0000000001", "-0.0000000001"),
		of("numeric(2,-3)", "decimal 5 loose", "12345", "12000"),
		of("numeric(3,5)", "decimal 5 .5 loose", "0.00123", "0.00123"),
		of("fee", "decimal 6 .2 loose", "1.5", "1.50"),
		of("cash", "decimal 19 .2 loose", "-1234567.8::numeric", "-1234567.80"),
		of("real", "float loose", "16777215", "16777215", "1.0000001", "1.0000001", "'Infinity'", "Infinity", "1e-7", "1e-07"),
		of("float8", "float loose", "'-Infinity'", "-Infinity", "'NaN'", "NaN", "'-0'", "-0", "1e15", "1000000000000000", "1e23", "1e+23"),
		of("date", "date", "'infinity'", "infinity", "'-infinity'", "-infinity", "'0200-05-01 BC'", "0200-05-01 BC", "'0001-01-01'", "0001-01-01",
			"'0001-12-31 BC'", "0001-12-31 BC", "'5874897-12-31'", "5874897-12-31"),
		of("time", "time", "'24:00'", "24:00:00", "'01:02:03.0400'", "01:02:03.04"),
		of("timestamp", "datetime", "'2021-03-14 02:30'", "2021-03-14 02:30:00", "'1999-12-31 23:59:59.999999'", "1999-12-31 23:59:59.999999", "'infinity'", "infinity"),
		of("timestamptz", "instant", "'-infinity'", "-infinity", "'2021-11-07 01:30-04'", "2021-11-07 05:30:00", "'0200-05-01 10:00:00.5+01 BC'", "0200-05-01 09:00:00.5 BC"),
		of("timetz", "text loose", "'01:02+03'", "01:02:00+03"),
		of("interval", "text loose", "'1 year 2 days 3 hours'", "1 year 2 days 03:00:00"),
		of("text", "text large", `E'top\r\n9\t\x01\\'`, "top\r\n9\t\x01\\", "''", "", `E'\\N'`, `\N`, "'雪🙂'", "雪🙂"),
		of("varchar(9)", "text", "'a '", "a "),
		of("char(3)", "text loose", "'a'", "a  "),
		of("citext", "text loose", "'Ab'", "Ab"),
		of("bytea", "binary large", `'\x00ff5c'`, "\x00\xff\\", "''", ""),
		of("uuid", "text", "'A0EEBC999C0B4EF8BB6D6BB9BD380A11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
		of("mood", "text", "'ok'", "ok"),
		of("json", "text large loose", `'{"n":  9007199254740993}'`, `{"n":  9007199254740993}`, "'null'", "null"),
		of("jsonb", "text large loose", `'{"s":"雪"}'`, `{"s": "雪"}`),
		of("xml", "text large loose", "'<a/>'", "<a/>"),
		of("bit(4)", "text loose", "B'0101'", "0101"),
		of("inet", "text loose", "'10.0.0.1'", "10.0.0.1"),
		of("point", "text loose", "'(0.1234567890123456,2)'", "(0.1234567890123456,2)"),
		of("pair", "text loose", "ROW(NULL, NULL)", "(,)"),
		of("bytea[]", "text loose", `ARRAY['\x00'::bytea, NULL]`, `{"\\x00",NULL}`),
		of("tstzrange", "text loose", "'[2020-01-02 03:00+01,)'", `["2020-01-02 02:00:00+00",)`),
		of("tsvector", "text loose", "'a b'", "'a' 'b'"),
	})
}

// What is printed here from the binary forms is what the server prints.
func TestPostgresBinaryForms(t *testing.T) {
	d := testenv.Postgres(t)
	d.Exec(`SELECT setseed(0.5); CREATE TABLE t AS SELECT n AS a, date '2000-01-01' + ((random() - 0.5) * 10 ^ (n % 7))::int AS b,
		timestamp(6) '2000-01-01' + round(((random() - 0.2) * 10 ^ (n % 13))::numeric, n % 7) * interval '1 s' AS c,
		time '00:00' + round((random() * 86400)::numeric, n % 7) * interval '1 s' AS d
		FROM generate_series(1, 20000) n`)
	s := open(t, d.URL)
	got := s.rows(source.Query{Table: s.Table("t"), Order: []string{"a"}})
	for i, printed := range s.ask("SELECT * FROM t ORDER BY a") {
		same(t, "row", got[i], strings.Join(printed, "|"))
	}
}

func TestPostgresEncodings(t *testing.T) {
	for encoding, want := range map[string]string{"WIN1252": "€é", "SQL_ASCII": "\x80\xe9"} {
		d := testenv.Postgres(t, "TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C' ENCODING", encoding)
		d.Exec(`CREATE TABLE t AS SELECT E'\x80\xe9'::text AS v`)
		same(t, encoding, open(t, d.URL).all("t"), []string{want})
	}
}

func TestMySQLTypes(t *testing.T) {
	on(t, mysqls, func(t *testing.T, d *testenv.Database) {
		const json = `{"n": 9007199254740993, "s": "雪🙂"}`
		types := []typed{
			of("TINYINT(1)", "int 3", "7", "7", "-2", "-2"),
			of("SMALLINT(5) ZEROFILL", "int 5 unsigned", "42", "42", "0", "0"),
			of("MEDIUMINT", "int 8", "-8388608", "-8388608"),
			of("BIGINT UNSIGNED ZEROFILL", "int 20 unsigned", "18446744073709551615", "18446744073709551615", "1", "1"),
			of("BIT(1)", "int 3 unsigned", "1", "1", "0", "0"),
			of("BIT(12)", "int 5 unsigned", "49", "49", "2049", "2049"),
			of("BIT(64)", "int 20 unsigned", "18446744073709551615", "18446744073709551615", "0", "0"),
			of("YEAR", "int 5", "0", "0", "2155", "2155"),
			of("DECIMAL(65,30)", "decimal 65 .30 loose", "-0.5", "-0.5"+strings.Repeat("0", 29)),
			of("DECIMAL(6,2) ZEROFILL", "decimal 6 .2 loose", "1.5", "1.50", "0", "0.00"),
			of("FLOAT", "float loose", "16777215", "16777215", "16777214", "16777214", "1.0000001", "1.0000001", "0.1", "0.1"),
			of("FLOAT(7,2) ZEROFILL", "float loose", "1.1", "1.1"),
			of("DOUBLE", "float loose", "1e15", "1000000000000000", "1e-7", "1e-07", "1.7976931348623157e308", "1.7976931348623157e+308", "5e-324", "5e-324"),
			of("DOUBLE(9,3)", "float loose", "2.5", "2.5"),
			of("DATE", "date", "'0000-00-00'", "0000-00-00", "'1974-00-00'", "1974-00-00", "'2023-02-31'", "2023-02-31"),
			of("DATETIME", "datetime", "'0000-00-00'", "0000-00-00 00:00:00", "'1974-06-00 08:00'", "1974-06-00 08:00:00", "'2021-03-14 02:30'", "2021-03-14 02:30:00"),
			of("DATETIME(6)", "datetime", "'2020-01-01 00:00:10'", "2020-01-01 00:00:10", "'2020-01-01 00:00:00.0100'", "2020-01-01 00:00:00.01"),
			of("TIMESTAMP(3) NULL", "instant", "'2021-11-07 01:30:00.5'", "2021-11-07 05:30:00.5", "0", "0000-00-00 00:00:00"),
			of("TIME(2)", "time", "'-838:59:59'", "-838:59:59", "'1:2:3.4'", "01:02:03.4"),
			of("CHAR(4)", "text loose", "'a '", "a", "''", ""),
			of("VARCHAR(8) CHARACTER SET gbk", "text loose", "_gbk X'D55C'", "誠", "'中文'", "中文"),
			of("VARCHAR(8) CHARACTER SET latin1", "text loose", "_latin1 X'8099'", "€™", "'é'", "é"),
			of("VARCHAR(8) CHARACTER SET cp932", "text loose", "_cp932 X'81E0'", "≒", "_cp932 X'8790'", "≒"),
			of("VARCHAR(8) CHARACTER SET utf16", "text loose", "'𠮷a'", "𠮷a"),
			of("VARCHAR(8) CHARACTER SET utf8mb3", "text loose", "'é'", "é"),
			of("VARCHAR(8) COLLATE utf8mb4_bin", "text loose", "'𠮷🙂 '", "𠮷🙂 "),
			of("TEXT CHARACTER SET koi8r", "text large loose", "repeat('я', 200)", strings.Repeat("я", 200)),
			of("ENUM('b', 'é zerofill unsigned') CHARACTER SET latin1", "text loose", "2", "é zerofill unsigned"),
			of("SET('a', 'b')", "text loose", "'b,a'", "a,b", "''", ""),
			of("JSON", "text large loose", "'"+json+"'", json, "'null'", "null", `'"null"'`, `"null"`),
			of("BINARY(3)", "binary", "X'FF'", "\xff\x00\x00"),
			of("BLOB", "binary large", "X'00FB5C'", "\x00\xfb\\", "''", ""),
			of("POINT", "binary", "POINT(0, 2)", "\x00\x00\x00\x00\x01\x01"+strings.Repeat("\x00", 18)+"\x40"),
		}
		if d.Engine == testenv.EngineMariaDB {
			types = append(types,
				of("VARCHAR(8) COLLATE utf8mb4_nopad_bin", "text", "'a '", "a "),
				of("VARCHAR(8) COLLATE utf8mb4_uca1400_ai_ci", "text loose", "'é'", "é"),
				of("VARCHAR(8) CHARACTER SET ucs2 COLLATE uca1400_ai_ci", "text loose", "'é'", "é"),
				of("TEXT COMPRESSED", "text large loose", "repeat('a', 300)", strings.Repeat("a", 300)),
				of("UUID", "text", "'123E4567E89B12D3A456426655440000'", "123e4567-e89b-12d3-a456-426655440000"),
				of("INET6", "text", "'::FFFF:1.2.3.4'", "::ffff:1.2.3.4"))
		} else {
			types = append(types, of("VARCHAR(8) COLLATE utf8mb4_0900_bin", "text", "'a '", "a "))
		}
		checkTypes(t, d, "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '-04:00';", types)
	})
}

func TestSQLiteTypes(t *testing.T) {
	d := testenv.SQLite(t)
	checkTypes(t, d, "", []typed{
		of("INT", "int 10", "-2147483648", "-2147483648", "'7'", "7"),
		of("INTEGER", "int 19", "2147483648", "2147483648"),
		of("BIGINT", "int 19", "1", "1"),
		of("UNSIGNED BIG INT", "int 19"),
		of("BOOLEAN", "int 10", "TRUE", "1"),
		of("REAL", "float loose", "1", "1", "9e999", "Infinity", "1e21", "1e+21"),
		of("DECIMAL(5,2)", "float loose", "2", "2", "2.5", "2.5"),
		of("NUMERIC", "mixed loose", "9007199254740993", "9007199254740993", "2.5", "2.5"),
		of("DATETIME", "text", "'2020-01-02 03:04'", "2020-01-02 03:04"),
		of("DATE", "text"),
		of("TEXT COLLATE NOCASE", "text loose", "''", "", "'a' || char(0) || 'b'", "a\x00b"),
		of("BLOB", "binary large", "X''", "", "X'00FF'", "\x00\xff"),
		of("INT", "text", "'one'", "one"),
		of("", "mixed loose", "1", "1", "1.0", "1.0", "'it''s'", "'it''s'", "X'0aff'", "X'0AFF'", "''", "''", "X''", "X''", "-9e999", "-Infinity"),
	})
}

// Every engine gives back each float, with the same text.
func TestRandomFloats(t *testing.T) {
	on(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		narrow, marks := "FLOAT", "(?, ?, ?)"
		if d.Engine == testenv.EnginePostgres {
			narrow, marks = "REAL", "($1, $2, $3)"
		}
		d.Exec("CREATE TABLE t (id INT PRIMARY KEY, a DOUBLE PRECISION, b " + narrow + ")")
		tx, err := d.DB.BeginTx(t.Context(), nil)
		must(t, err)
		var want []string
		random := rand.New(rand.NewPCG(3, 3))
		for i := range 500 {
			a, err := strconv.ParseFloat(fmt.Sprintf("%.*fe%d", random.IntN(18), random.NormFloat64()*9, random.IntN(50)-25), 64)
			must(t, err)
			a += math.SmallestNonzeroFloat64 // not every engine stores -0
			b, bits := float64(float32(math.Abs(a))), 32
			if d.Engine == testenv.EngineSQLite {
				bits = 64
			}
			_, err = tx.ExecContext(t.Context(), "INSERT INTO t VALUES "+marks, i, a, b)
			must(t, err)
			want = append(want, fmt.Sprintf("%d|%s|%s", i, row.AppendFloat(nil, a, 64), row.AppendFloat(nil, b, bits)))
		}
		must(t, tx.Commit())
		s := open(t, d.URL)
		for i, got := range s.rows(source.Query{Table: s.Table("t"), Order: []string{"id"}}) {
			same(t, "row", got, want[i])
		}
	})
}
