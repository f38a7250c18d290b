package sqoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// hiveTable is a table that is made and loaded through Hive's own programs.
type hiveTable struct {
	*call
	out      *output
	program  string
	name     string   // in HiveQL
	types    []string // of the columns
	location string   // of an external table
	inPlace  bool     // the target folder is that location, so nothing is loaded
}

func runCreateHiveTable(ctx context.Context, c *call) error {
	if err := c.need("table"); err != nil {
		return err
	}
	db, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer db.close(ctx)
	r, err := c.relation(ctx, db)
	if err != nil {
		return err
	}
	out, err := c.output(r, db.engine)
	if err != nil {
		return err
	}
	t, err := c.hiveTable(ctx, &out, nil)
	if err != nil || c.has("dry-run") {
		return err
	}
	_, err = t.execute(ctx, t.definition())
	return err
}

func (c *call) hiveTable(ctx context.Context, out *output, target *folder) (*hiveTable, error) {
	t := &hiveTable{call: c, out: out, types: make([]string, len(out.Columns))}
	names := strings.SplitN(cmp.Or(c.Flags["hive-table"], c.Flags["table"]), ".", 2)
	if c.has("hive-database") {
		names = []string{c.Flags["hive-database"], names[len(names)-1]}
	}
	for i, name := range names {
		names[i] = source.Quote("`", name)
	}
	t.name = strings.Join(names, ".")
	key := c.Flags["hive-partition-key"]
	_, notImported := findColumn(out.Columns, "", key)
	switch {
	case t.name == "``":
		return nil, errors.New("--hive-import of a query needs --hive-table")
	case key != "" && notImported == nil:
		return nil, fmt.Errorf("the partition key %s is also an imported column; leave it out with --columns", key)
	case target != nil && (key == "") != (c.Flags["hive-partition-value"] == ""):
		return nil, errors.New("--hive-partition-key and --hive-partition-value go together")
	case out.Record == nil && (out.Dialect.Encloser != 0 || out.Dialect.Line != '\n'):
		return nil, errors.New(`a Hive table reads an encloser as data, and ends lines only at \n; drop these flags, and pass --hive-drop-import-delims or --as-parquetfile`)
	}
	mapped, err := c.mapping("map-column-hive")
	if err != nil {
		return nil, err
	}
	for name, typ := range mapped {
		i, err := findColumn(out.Columns, "map-column-hive", name)
		if err != nil {
			return nil, err
		}
		t.types[i] = typ
	}
	for i := range t.types {
		t.types[i] = cmp.Or(t.types[i], out.hiveType(i))
	}
	if c.has("external-table-dir") {
		external, err := c.openFolder(ctx, c.Flags["external-table-dir"])
		if err != nil {
			return nil, err
		}
		defer external.close()
		t.location, t.inPlace = external.uri(external.path), target != nil && external.String() == target.String() && key == ""
	}
	if c.has("dry-run") {
		fmt.Fprintln(c.Out, t.definition()+";")
	}
	for _, program := range []string{"hive", "beeline"} {
		if home := cmp.Or(c.Flags["hive-home"], os.Getenv("HIVE_HOME")); home != "" {
			if t.program, err = exec.LookPath(filepath.Join(home, "bin", program)); err == nil {
				return t, nil
			}
		}
		if t.program, err = exec.LookPath(program); err == nil {
			return t, nil
		}
	}
	return nil, errors.New("neither hive nor beeline is on the PATH; put one there, or pass --hive-home")
}

// uri returns a path as Hive takes it.
func (f *folder) uri(path string) string {
	if f.remote() {
		return fsys.Address(f.fs, path)
	}
	return "file://" + path
}

// hiveType returns a type that holds every value of a column.
func (o *output) hiveType(i int) string {
	switch c, text := o.Columns[i], o.Record == nil; {
	case c.Java == javaBoolean:
		return "BOOLEAN"
	case c.Java == javaInteger && c.JDBC == jdbcTinyInt && text && c.Unsigned:
		return "SMALLINT"
	case c.Java == javaInteger && c.JDBC == jdbcTinyInt && text:
		return "TINYINT"
	case c.Java == javaInteger:
		return "INT"
	case c.Java == javaLong && c.Bits == 64 && c.Unsigned && text:
		return "DECIMAL(20,0)"
	case c.Java == javaLong, !text && o.Record.Columns[i].Kind == schema.Int:
		return "BIGINT"
	case c.Java == javaFloat && !text:
		return "FLOAT"
	case c.Java == javaFloat, c.Java == javaDouble:
		return "DOUBLE"
	case c.Java == javaDecimal && text && 0 < c.Digits && c.Digits <= 38:
		return fmt.Sprintf("DECIMAL(%d,%d)", c.Digits, c.Scale)
	case c.Java == javaBytes && !text:
		return "BINARY"
	}
	return "STRING"
}

// hiveString writes a literal in which no character can end the statement or name a variable.
func hiveString(text string) string {
	return "'" + regexp.MustCompile(`[\x00-\x1f'"\\;$]`).ReplaceAllStringFunc(text, func(char string) string { return fmt.Sprintf(`\%03o`, char[0]) }) + "'"
}

// nullFormat returns the bytes in the files that stand for a column's NULL.
func (t *hiveTable) nullFormat(null string) string {
	written, _ := t.out.Dialect.AppendValue(nil, []byte(null))
	return string(written)
}

func (t *hiveTable) definition() string {
	sql, columns := "CREATE TABLE ", make([]string, len(t.types))
	if t.location != "" {
		sql = "CREATE EXTERNAL TABLE "
	}
	if !t.has("create-hive-table") {
		sql += "IF NOT EXISTS "
	}
	for i, typ := range t.types {
		name := t.out.Columns[i].Name
		if t.out.Record != nil {
			name = t.out.Record.Columns[i].Name
		}
		columns[i] = source.Quote("`", name) + " " + typ
	}
	sql += t.name + " (" + strings.Join(columns, ", ") + ")"
	if key := t.Flags["hive-partition-key"]; key != "" {
		sql += " PARTITIONED BY (" + source.Quote("`", key) + " STRING)"
	}
	if d := t.out.Dialect; t.out.Record != nil {
		sql += " STORED AS PARQUET"
	} else {
		if sql += " ROW FORMAT DELIMITED FIELDS TERMINATED BY " + hiveString(string(rune(d.Field))); d.Escape != 0 {
			sql += " ESCAPED BY " + hiveString(string(rune(d.Escape)))
		}
		sql += ` LINES TERMINATED BY '\n' STORED AS TEXTFILE`
	}
	if t.location != "" {
		sql += " LOCATION " + hiveString(t.location)
	}
	if t.out.Record == nil && t.Tool != "create-hive-table" {
		sql += " TBLPROPERTIES ('serialization.null.format' = " + hiveString(t.nullFormat(t.out.NullString)) + ")"
	}
	return sql
}

// create makes the table if it is missing, and refuses one that would read the files wrongly.
func (t *hiveTable) create(ctx context.Context, counts *tally) error {
	described, err := t.execute(ctx, t.definition(), "DESCRIBE FORMATTED "+t.name)
	if err != nil {
		return err
	}
	if err = t.check(described, counts); err != nil && t.has("allow-loss") {
		t.note("warning: %v", err)
		return nil
	}
	return err
}

// check compares the files with what DESCRIBE FORMATTED has printed, in Hive's layout, Beeline's or Spark's.
func (t *hiveTable) check(described string, counts *tally) error {
	wrong := func(format string, args ...any) error {
		return fmt.Errorf("the Hive table "+t.name+" "+format, args...)
	}
	property := func(name, usual string) string {
		found := regexp.MustCompile(regexp.QuoteMeta(name) + `(?:=((?s:.*?))(?:, [\w.]+=|\])| *[\t|] *([^\s]*))`).FindStringSubmatch(described)
		if found == nil {
			return usual
		}
		if plain, err := strconv.Unquote(`"` + found[2] + `"`); err == nil {
			found[2] = plain
		}
		if found[2] == "|" && name != "field.delim" { // an empty cell of Beeline's
			return ""
		}
		return found[1] + found[2]
	}
	want, flag := "TextInputFormat", "import in the table's own format"
	if t.out.Record != nil {
		want = "ParquetInputFormat"
	}
	if strings.Contains(described, "InputFormat") && !strings.Contains(described, want) {
		return wrong("is not read by %s; %s", want, flag)
	}
	if t.out.Record != nil {
		return nil
	}
	if field := property("field.delim", "\x01"); len(field) == 1 && field[0] != t.out.Dialect.Field {
		return wrong(`ends its fields with %q; pass --fields-terminated-by '\0%o'`, field, field[0])
	}
	null := property("serialization.null.format", `\N`)
	for i, c := range t.out.Columns {
		typ := strings.ToUpper(t.types[i])
		if found := regexp.MustCompile(`(?im)^[| ]*` + regexp.QuoteMeta(c.Name) + ` *[\t|] *(\w+)`).FindStringSubmatch(described); found != nil {
			typ = strings.ToUpper(found[1])
		}
		if flag = "--null-non-string"; c.Java == javaString {
			flag = "--null-string"
		}
		text := typ == "STRING" || strings.Contains(typ, "CHAR")
		narrow := (typ == "DOUBLE" || typ == "FLOAT") && c.Java == javaDecimal && (c.Digits == 0 || c.Digits > 15) || typ == "TINYINT" && c.Unsigned
		switch {
		case counts.Nulls[i] && text && t.nullFormat(t.out.null(i)) != null:
			return wrong("would read the NULLs of column %s as text; pass %s '%s'", c.Name, flag, strings.ReplaceAll(null, `\`, `\\`))
		case narrow && !strings.EqualFold(typ, t.types[i]):
			return wrong("has column %s as %s, which cannot hold every %s; alter it, or accept that with --map-column-hive %[1]s=%[2]s", c.Name, typ, c.Declared)
		}
	}
	return nil
}

// load moves the staged files into the table or its partition.
func (t *hiveTable) load(ctx context.Context, target *folder, staged string) error {
	sql := "LOAD DATA INPATH " + hiveString(target.uri(staged))
	if t.has("hive-overwrite") {
		sql += " OVERWRITE"
	}
	if sql += " INTO TABLE " + t.name; t.Flags["hive-partition-key"] != "" {
		sql += " PARTITION (" + source.Quote("`", t.Flags["hive-partition-key"]) + " = " + hiveString(t.Flags["hive-partition-value"]) + ")"
	}
	_, err := t.execute(ctx, sql)
	return err
}

// execute runs statements, and returns what they print.
func (t *hiveTable) execute(ctx context.Context, statements ...string) (string, error) {
	script, err := os.CreateTemp("", "rowfold-*.hql")
	if err != nil {
		return "", err
	}
	defer os.Remove(script.Name())
	_, err = script.WriteString(strings.Join(statements, ";\n") + ";\n")
	if err := cmp.Or(err, script.Close()); err != nil {
		return "", err
	}
	command := exec.CommandContext(ctx, t.program, "-f", script.Name())
	command.Stderr = t.Err
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed (%w) on: %s", t.program, err, statements[0])
	}
	return string(printed), nil
}
