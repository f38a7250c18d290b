//go:build differential

package sqoop_test

const mysqlTypes = `
CREATE TABLE types (id int PRIMARY KEY, flag tinyint(1), tiny tinyint, utiny tinyint unsigned, small smallint, usmall smallint unsigned,
	medium mediumint, uint int unsigned, big bigint, one bit(1), amount decimal(20,8), f float, d double, c char(5), v varchar(20), latin varchar(9) CHARSET latin1,
	t text, e enum('b','a'), s set('x','y'), day date, clock time, moment datetime(3), instant timestamp NULL, y year,
	bin binary(2), vbin varbinary(9), lob blob, doc json) CHARSET utf8mb4;
INSERT INTO types (id) VALUES (1);
INSERT INTO types VALUES
	(2, 1, -128, 255, -32768, 65535, -8388608, 4294967295, -9223372036854775808, 1, -0.00000010, 0.1, 1e7, 'ab', 'é漢', 'é', 'text', 'a', 'x',
		'2020-01-02', '03:04:05', '2020-01-02 03:04:05.120', '2020-01-02 03:04:05', 2020, X'0AFF', X'00', X'010203', '{"a": 1}'),
	(3, 0, 127, 0, 0, 0, 0, 0, 9223372036854775807, 0, 123456789012.5, 100, 0.0001234, '', '', '', '', 'b', '',
		'1969-12-31', '23:59:59', '1969-12-31 23:59:59', '2037-12-31 00:00:00', 1901, X'0000', '', '', '[]');
CREATE TABLE odd (id int PRIMARY KEY, flag tinyint(1), day date, clock time(3), f float);
INSERT INTO odd VALUES (1, 7, '0000-00-00', '01:02:03.5', 1234.5677);
CREATE TABLE names (id int PRIMARY KEY, ` + "`a b` int, `1st` int, `class` int, `_x` int, `c-d` int" + `); INSERT INTO names VALUES (1, 2, 3, 4, 5, 6);
`

const postgresTypes = `
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE types (id int PRIMARY KEY, flag boolean, small smallint, big bigint, amount numeric(20,8), free numeric, f real, d double precision,
	c char(5), v varchar(20), t text, e mood, day date, clock time, moment timestamp, instant timestamptz, bin bytea);
INSERT INTO types (id) VALUES (1);
INSERT INTO types VALUES
	(2, true, -32768, -9223372036854775808, -0.0000001, 1.50, 16777216, 123456789, 'ab', 'é漢😀', 'text', 'sad', '2020-01-02', '03:04:05', '2020-01-02 03:04:05.12', '2020-01-02 03:04:05+08', '\x0aff'),
	(3, false, 0, 0, 0, 100000000000000000000, 'NaN', '-Infinity', '', '', '', 'glad', '1969-12-31', '23:59:59', '1969-12-31 23:59:59', '1969-12-31 23:59:59+00', ''),
	(4, false, 1, 1, 1, 0, '-0', 0.001, 'a', 'b', 'c', 'glad', '9999-12-31', '00:00:00', '2000-02-29 00:00:00', '2000-02-29 00:00:00+00', '\x00');
CREATE TABLE other (id int PRIMARY KEY, u uuid, j jsonb, list int[], span interval, fine timestamp);
INSERT INTO other VALUES (1, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1}', '{1}', '1 day', '2020-01-02 03:04:05.123456');
CREATE SCHEMA second; CREATE TABLE second.types (id int PRIMARY KEY); INSERT INTO second.types VALUES (7), (8);
`

const awkward = `
CREATE TABLE memo (id int PRIMARY KEY, body text);
INSERT INTO memo VALUES (1, 'a,b'), (2, 'it''s "so"'), (3, ''), (4, NULL), (5, concat('top', chr(10), 'end')), (6, concat('a', chr(92), 'b'));
CREATE TABLE gaps (id int PRIMARY KEY, zone int, share double precision, word varchar(9), changed timestamp NULL);
INSERT INTO gaps VALUES (1, NULL, 0, 'null', '2020-01-01'), (2, 5, 80, 'b', '2020-01-02'), (3, 5, 30, 'B', '2020-01-03'), (4, 900, 100, 'z', '2020-01-04');
CREATE TABLE nothing (id int PRIMARY KEY); CREATE TABLE keyless (n int); INSERT INTO keyless VALUES (1), (1);
`

func same(name string, lines ...string) differential { return differential{name: name, lines: lines} }

func differs(name, line, reason, ours string) differential {
	return differential{name: name, lines: []string{line}, differs: reason, ours: ours}
}

const out = " --target-dir {dir}/out"

var importCases = []differential{
	same("table", "import {sakila} --table actor"+out),
	same("warehouse", "import {sakila} --table payment -m 3 --warehouse-dir {dir}"),
	same("composite key", "import {sakila} --table film_actor -m2"+out),
	same("enum and set", `import {sakila} --table film --fields-terminated-by \t --null-non-string \\N`+out),
	same("view", "import {sakila} --table staff_list -m 1"+out),
	same("columns and where", "import {sakila} --table rental --columns return_date,rental_id --where `staff_id = 1 OR rental_id < 9`"+out),
	same("query", "import {sakila} --query `SELECT a.actor_id, last_name, film_id FROM actor a JOIN film_actor USING (actor_id) WHERE $CONDITIONS` --split-by a.actor_id"+out),
	same("query of every type", "import {my} --query `SELECT * FROM types WHERE $CONDITIONS` -m 1"+out),
	same("split by a timestamp", "import {sakila} --table rental --split-by rental_date"+out),
	same("boundary query", "import {sakila} --table city --boundary-query `SELECT 10, 99`"+out),
	same("gzip", "import {chinook} --table genre -z"+out),
	same("deflate", "import {chinook} --table media_type --compression-codec deflate"+out),
	same("bzip2", "import {pg} --table gaps --columns id --compression-codec bzip2"+out),
	same("enclosed", `import {chinook} --table track --enclosed-by " --escaped-by \\`+out),
	same("hive's delimiters", `import {chinook} --table customer --fields-terminated-by \001 --null-string \\N --null-non-string \\N -m 1`+out),
	same("grouped query", "import {chinook} --query `SELECT customer_id, sum(total) AS spent, max(invoice_date) AS last FROM invoice WHERE $CONDITIONS GROUP BY 1` --split-by customer_id"+out),
	same("avro", "import {chinook} --table invoice --as-avrodatafile -z"+out),
	same("parquet", "import {chinook} --table invoice_line --as-parquetfile -m 2"+out),
	same("all tables", "import-all-tables {untouched} --exclude-tables memo,gaps --autoreset-to-one-mapper -m 2 --warehouse-dir {dir}"),
	same("MySQL's types", "import {my} --table types -m 1"+out),
	same("MySQL's types in Avro", "import {my} --table types -m 1 --as-avrodatafile"+out),
	same("MySQL's types in Parquet", "import {my} --table types -m 1 --as-parquetfile"+out),
	same("MySQL's types mapped", "import {my} --table types -m 1 --map-column-java flag=Integer,amount=Double,moment=String,small=String,tiny=Long"+out),
	same("URL parameters", "import {my}&tinyInt1isBit=false&zeroDateTimeBehavior=convertToNull --table odd --columns id,flag,day"+out),
	same("generic driver", "import {my} --driver com.mysql.jdbc.Driver --table types --columns id,y -m 1"+out),
	same("names in Avro", "import {my} --table names --as-avrodatafile --class-name a.b.Named -m 1"+out),
	same("PostgreSQL's types in Avro", "import {pg} --table types -m 1 --as-avrodatafile"+out),
	same("PostgreSQL's types in Parquet", "import {pg} --table types -m 1 --as-parquetfile"+out),
	same("logical decimals", "import -Dsqoop.avro.logical_types.decimal.enable=true {pg} --table types --columns id,amount -m 1 --as-avrodatafile"+out),
	same("exponents", "import -D sqoop.bigdecimal.format.string=false {pg} --table types --columns id,amount -m 1"+out),
	same("mapped to strings", "import {pg} --table other --map-column-java u=String,j=String,list=String,span=String,fine=String"+out),
	same("schema", "import {pg} --table types"+out+" -- --schema second"),
	same("schema in the name", "import {pg} --driver org.postgresql.Driver --table second.types -m 1"+out),
	same("MySQL's delimiters", "import {my} --table memo --mysql-delimiters -m 1"+out),
	same("escaped", `import {pg} --table memo --escaped-by \\ --null-string \\N -m 1`+out),
	same("optionally enclosed", `import {pg} --table memo --optionally-enclosed-by # --lines-terminated-by ; -m 1`+out),
	same("replaced delimiters", `import {pg} --table memo --fields-terminated-by | --hive-delims-replacement _ -m 1`+out),
	same("empty text for NULL", "import {pg} --table memo -m 1 --where `id IN (3, 4)` --null-string ``"+out),
	// Sqoop numbers several appended parts in no order.
	same("append", "import {my} --table nothing"+out, "import {my} --table memo --columns id -m 1 --append"+out),
	same("delete", "import {my} --table keyless -m 1"+out, "import {my} --table memo --columns id --delete-target-dir --validate"+out),
	same("incremental append", "import {sakila} --table actor --incremental append --check-column actor_id --last-value 190 -m 1"+out),
	{
		name: "lastmodified", files: map[string]string{"out/part-m-00000": "3,old,2019-01-01 00:00:00.0\n10,kept,2019-01-01 00:00:00.0\n"},
		lines: []string{"import {pg} --table gaps --columns id,word,changed --incremental lastmodified --check-column changed --last-value 2020-01-03 --merge-key id" + out},
	},
	{
		name: "options file", files: map[string]string{"options": "# a comment\n--table\nactor\n\n--where\n\"first_name = 'NICK'\"\n"},
		lines: []string{"import {sakila} --options-file {dir}/options" + out},
	},
	same("HBase", "import {zk} {my} --table types --columns id,flag,amount,f,v,day,moment,vbin --where id>1 --hbase-table {own} --column-family f --hbase-create-table -m 1"),
	same("HBase with a composite key", "import {zk} -D sqoop.hbase.add.row.key=true {sakila} --table film_category --hbase-table {own} --column-family f --hbase-row-key film_id,category_id --hbase-create-table"),
	same("eval", "eval {my} -e `SELECT id, tiny, big, amount, v, t, day, moment, 1 + 1 AS two FROM types`", "eval {chinook} --query `SELECT * FROM invoice ORDER BY 1 LIMIT 3`"),
	same("eval that writes", "eval {pg} -e `CREATE TABLE second.{own} AS SELECT 1 AS n`", "eval {pg} -e `SELECT * FROM second.{own}`"),
	same("eval that writes to MySQL", "eval {my} -e `CREATE TABLE {own} AS SELECT 'é' AS s`", "eval {my} -e `SELECT * FROM {own}`"),
	same("list", "list-tables {chinook}", "list-tables {sakila}"),
	same("refuses a table without a key", "import {my} --table keyless"+out),
	same("refuses a query without $CONDITIONS", "import {my} --query `SELECT 1` -m 1"+out),
	{name: "refuses an existing folder", files: map[string]string{"out/kept": "x"}, lines: []string{"import {my} --table nothing" + out}},

	differs("NULL split key", "import {pg} --table gaps --columns id,zone --split-by zone"+out, "Sqoop skips the rows whose split key is NULL", "Retrieved 4 records"),
	differs("float split key", "import {pg} --table gaps --columns id,share --split-by share"+out, "Sqoop loses the last range of a float", "Retrieved 4 records"),
	differs("text split key", "import {my} --table gaps --columns id,word --split-by word --null-string NULL"+out, "Sqoop refuses text, which it cannot cut safely", "Retrieved 4 records"),
	differs("OR in a query", "import {pg} --query `SELECT id FROM gaps WHERE id = 1 OR id > 1 AND $CONDITIONS` --split-by id"+out, "Sqoop repeats the row in each task", "Retrieved 4 records"),
	differs("where beside a query", "import {pg} --query `SELECT id FROM gaps WHERE $CONDITIONS` --where id=1 -m 1"+out, "Sqoop ignores --where", "move the condition"),
	differs("bare terminator", "import {pg} --table memo -m 1"+out, "Sqoop's records cannot be told apart", "--escaped-by"),
	differs("carriage return", "import {pg} --query `SELECT concat('a', chr(13)) AS s FROM gaps WHERE $CONDITIONS` -m 1 --mysql-delimiters"+out, "Sqoop leaves a CR bare, and readers end the line there", "'a\r'"),
	differs("text like NULL", "import {pg} --table gaps -m 1"+out, "Sqoop writes 'null' as it writes NULL", "--null-string"),
	differs("wide boolean", "import {my} --table odd --columns id,flag"+out, "Sqoop writes 7 as true", "tinyInt1isBit=false"),
	differs("zero date", "import {my} --table odd --columns id,day"+out, "Sqoop makes it NULL unasked", "zeroDateTimeBehavior"),
	differs("digits", "import {my} --table odd --columns id,clock,f"+out, "Sqoop drops a time's fraction, and gets six digits of a FLOAT", "1,01:02:03.5,1234.5677"),
	differs("microseconds", "import {pg} --table other --columns id,fine --as-avrodatafile"+out, "Sqoop cuts to milliseconds", "fine=String"),
	differs("unmapped types", "import {pg} --table other"+out, "Sqoop fails on a type without a Java class", `{"a": 1}`),
}
