//go:build differential

package sqoop_test

// roundTrip imports a table, exports that to an empty copy, and imports the copy as text.
func roundTrip(name, database, table, columns, importFlags, exportFlags string) differential {
	return same("export of "+name,
		"eval "+database+" -e `CREATE TABLE {own} AS SELECT "+columns+" FROM "+table+" WHERE false`",
		"import "+database+" --query `SELECT "+columns+" FROM "+table+" WHERE $CONDITIONS` -m 1 "+importFlags+out,
		"export "+database+" --table {own} --export-dir {dir}/out -m 1 "+exportFlags,
		"import "+database+" --table {own} -m 1 --mysql-delimiters --null-string NONE --target-dir {dir}/back")
}

// exported exports some text to a table that has one row, and imports the table.
func exported(name, database, text, flags string) differential {
	c := same(name,
		"eval "+database+" -e `CREATE TABLE {own} (id int PRIMARY KEY, word varchar(20), day date)`",
		"eval "+database+" -e `CREATE TABLE {own}_stage (id int, word varchar(20), day date)`",
		"eval "+database+" -e `INSERT INTO {own} VALUES (1, 'old', '2000-01-01')`",
		"export "+database+" --table {own} --export-dir {dir}/in -m 1 "+flags,
		"import "+database+" --table {own} -m 1 --mysql-delimiters --null-string NONE"+out)
	c.files = map[string]string{"in/part-m-00000": text, "in/_SUCCESS": "no record"}
	return c
}

func (c differential) but(reason, ours string) differential {
	c.differs, c.ours = reason, ours
	return c
}

// Sqoop cannot export large objects, nor PostgreSQL's enums.
const (
	mysqlExported    = "id, flag, tiny, utiny, small, uint, big, one, amount, f, d, c, v, latin, t, e, s, day, clock, instant, y, bin, vbin"
	postgresExported = "id, flag, small, big, amount, free, f, d, c, v, t, day, clock, moment, instant, bin"
)

var exportCases = []differential{
	roundTrip("MySQL's types", "{my}", "types", mysqlExported, "", ""),
	roundTrip("MySQL's types in Avro", "{my}", "types", mysqlExported, "--as-avrodatafile", ""),
	roundTrip("PostgreSQL's types", "{pg}", "types", postgresExported, "", ""),
	roundTrip("PostgreSQL's types in Parquet", "{pg}", "types", postgresExported, "--as-parquetfile", ""),
	roundTrip("a fraction of a second", "{my}", "types", "id, moment", "", "").but("Sqoop's driver drops it for MariaDB", "03:04:05.12"),
	roundTrip("escapes", "{pg}", "(SELECT * FROM memo WHERE id <> 5) m", "id, body", "--mysql-delimiters", "--mysql-delimiters"),
	roundTrip("a line break", "{pg}", "memo", "id, body", "--mysql-delimiters", "--mysql-delimiters").
		but("Sqoop cuts records at enclosed line breaks", "Exported 6 records"),

	exported("export of NULLs", "{my}", "2\x01\\N\x01\\N\n3\x01\x01\n", `--input-fields-terminated-by \001 --input-null-string \\N --input-null-non-string \\N`),
	exported("export of some columns", "{pg}", "x,2\r\ny,3", "--columns word,id --batch"),
	exported("export by update", "{pg}", "1,first,null\n9,none,null\n1,last,2020-1-2\n", "--update-key id"),
	exported("export by upsert", "{my}", "1,new,null\n9,added,null\n", "--update-key id --update-mode allowinsert"),
	exported("export through staging", "{my}", "2,x,null\n", "--staging-table {own}_stage --clear-staging-table"),
	exported("export by upsert on PostgreSQL", "{pg}", "1,new,null\n9,added,null\n", "--update-key id --update-mode allowinsert").
		but("Sqoop has no upsert for PostgreSQL", "9,added"),
	exported("export of a long record", "{my}", "2,x,null,more\n", "").but("Sqoop drops the extra field", "4 fields for 3 columns"),
	exported("export of 30 February", "{my}", "2,x,2023-02-30\n", "").but("Sqoop rolls the date over", "is not a date"),
}
