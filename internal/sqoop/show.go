package sqoop

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// shownFlags pairs the keys that Sqoop's job --show prints with their flags. A key that ends in =VALUE
// stands for a switch, or for the flag's value after its =.
const shownFlags = `db.connect.string connect, db.username username, db.password password, db.password.file password-file,
db.password.alias password-alias, db.require.password=true P, jdbc.driver.class driver, connection.manager connection-manager,
db.table table, db.column.list columns, db.query query, db.where.clause where, db.split.column split-by, db.query.boundary boundary-query,
split.limit split-limit, mapreduce.num.mappers num-mappers, reset.onemapper=true autoreset-to-one-mapper, direct.import=true direct,
hdfs.target.dir target-dir, hdfs.warehouse.dir warehouse-dir, hdfs.append.dir=true append, hdfs.delete-target.dir=true delete-target-dir,
hdfs.file.format=AvroDataFile as-avrodatafile, hdfs.file.format=ParquetFile as-parquetfile, hdfs.file.format=SequenceFile as-sequencefile,
enable.compression=true compress, compression.codec compression-codec, null.string null-string, null.non-string null-non-string,
input.null.string input-null-string, input.null.non-string input-null-non-string, codegen.java.classname class-name,
codegen.java.packagename package-name, codegen.jar.file jar-file, incremental.mode=AppendRows incremental=append,
incremental.mode=DateLastModified incremental=lastmodified, incremental.col check-column, incremental.last.value last-value,
merge.key.col merge-key, merge.old.path onto, merge.new.path new-data, hive.import=true hive-import, hive.table.name hive-table,
hive.database.name hive-database, hive.overwrite.table=true hive-overwrite, hive.fail.table.exists=true create-hive-table,
hive.external.table.dir external-table-dir, hive.drop.delims=true hive-drop-import-delims, hive.delims.replacement hive-delims-replacement,
hive.partition.key hive-partition-key, hive.partition.value hive-partition-value, hcatalog.table.name hcatalog-table,
accumulo.table accumulo-table, hbase.table hbase-table, hbase.col.family column-family, hbase.row.key.col hbase-row-key,
hbase.create.table=true hbase-create-table, hbase.bulk.load.enabled=true hbase-bulkload, export.source.dir export-dir,
export.update.col update-key, export.new.update=AllowInsert update-mode=allowinsert, db.export.staging.table staging-table,
db.clear.staging.table=true clear-staging-table, db.export.call call`

// eachShown calls use with each pair of shownFlags, cut at their = signs.
func eachShown(use func(key, keyValue, flag, flagValue string)) {
	for pair := range strings.SplitSeq(shownFlags, ",") {
		words := strings.Fields(pair)
		key, keyValue, _ := strings.Cut(words[0], "=")
		flag, flagValue, _ := strings.Cut(words[1], "=")
		use(key, keyValue, flag, flagValue)
	}
}

// show prints a job under Sqoop's keys, and what Sqoop has no such key for under flag. and property.
func (j *job) show(w io.Writer, name string) error {
	rest, shown := maps.Clone(j.Call.Flags), map[string]string{}
	delete(rest, "password")
	if connect, ok := rest["connect"]; ok {
		rest["connect"] = regexp.MustCompile(`(?i)(password=|pwd=)[^&]*|(://[^/:]*:).*(@)`).ReplaceAllString(connect, "$1$2***$3")
	}
	eachShown(func(key, keyValue, flag, flagValue string) {
		if value, given := rest[flag]; given && (keyValue == "" || strings.EqualFold(value, flagValue)) {
			if shown[key] = value; keyValue != "" {
				shown[key] = keyValue
			}
			delete(rest, flag)
		}
	})
	for flag, value := range rest {
		shown["flag."+flag] = value
	}
	for key, value := range j.Call.Properties {
		if lower := strings.ToLower(key); value != "true" && (strings.Contains(lower, "password") || strings.Contains(lower, "secret")) {
			value = "***"
		}
		shown["property."+key] = value
	}
	for i, arg := range j.Call.Extra {
		shown["tool.arguments."+strconv.Itoa(i)] = arg
	}
	text := fmt.Sprintf("Job: %s\nTool: %s\nOptions:\n----------------------------\n", name, j.Call.Tool)
	for _, key := range slices.Sorted(maps.Keys(shown)) {
		text += key + " = " + shown[key] + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// takeOver reads the file of --from-show.
func takeOver(c *call) (*call, error) {
	in := c.In
	if name := c.Flags["from-show"]; name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	text, err := readText(in)
	if err != nil {
		return nil, err
	}
	args, err := parseShown(text)
	if err != nil {
		return nil, err
	}
	c.note("Sqoop does not show a job's -D settings: if it had any, create the job again with them after 'job'.")
	return parse(args)
}

// parseShown returns the command line of a job that job --show has printed.
func parseShown(text string) ([]string, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	head := regexp.MustCompile(`(?m)^Tool: (\S+)\s+Options:\s+-+\s*$`).FindStringSubmatchIndex(text)
	if head == nil {
		return nil, errors.New("--from-show needs all that 'sqoop job --show' prints, with its Tool: and Options: lines")
	}
	shown, last := map[string]string{}, ""
	entry := regexp.MustCompile(`^(verbose|(?:codegen|db|hdfs|hive|hbase|hcatalog|accumulo|import|export|incremental|merge|map|mapreduce|null|input|` +
		`tool|flag|property|sqoop|split|reset|direct|enable|compression|jdbc|connection|relaxed|skip|temporary|mainframe|customtool|sqlconnection)\.[^=]+?) =(?: (.*))?$`)
	for line := range strings.SplitSeq(strings.TrimRight(text[head[1]:], "\n"), "\n") {
		if found := entry.FindStringSubmatch(line); found != nil {
			last, shown[found[1]] = found[1], found[2]
		} else if last == "db.query" || last == "db.where.clause" || last == "db.query.boundary" {
			shown[last] += "\n" + line
		}
	}
	args := []string{text[head[2]:head[3]]}
	set := func(flag, value string) {
		if f := findFlag(flag, forAll); f != nil && f.value == "" {
			args = append(args, "--"+flag)
		} else {
			args = append(args, "--"+flag+"="+value)
		}
	}
	eachShown(func(key, keyValue, flag, flagValue string) {
		switch value, found := shown[key]; {
		case !found, value == "null" && key == "split.limit", flag == "num-mappers" && value == "4", flag == "P" && shown["db.password.file"]+shown["db.password.alias"]+shown["db.password"] != "":
		case flag == "append" && shown["incremental.mode"] == "AppendRows":
		case keyValue == "":
			set(flag, value)
		case keyValue == value:
			set(flag, flagValue)
		}
	})
	for _, side := range [][2]string{{"output", ""}, {"input", "input-"}} {
		prefix := "codegen." + side[0] + ".delimiters."
		encloser := "optionally-enclosed-by"
		if shown[prefix+"enclose.required"] == "true" {
			encloser = "enclosed-by"
		}
		usual := shown[prefix+"field"] == "44" && shown[prefix+"record"] == "10" && side[1] == "" && shown["hive.import"] != "true"
		for _, d := range [][2]string{{"field", "fields-terminated-by"}, {"record", "lines-terminated-by"}, {"enclose", encloser}, {"escape", "escaped-by"}} {
			if code, _ := strconv.Atoi(shown[prefix+d[0]]); code != 0 && (!usual || d[0] == "enclose" || d[0] == "escape") {
				set(side[1]+d[1], fmt.Sprintf(`\0%o`, code))
			}
		}
	}
	mapped := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(shown)) {
		switch group, name, _ := strings.Cut(strings.Replace(key, "map.column.", "map-column-", 1), "."); group {
		case "map-column-java", "map-column-hive":
			mapped[group] = append(mapped[group], name+"="+shown[key])
		case "flag":
			set(name, shown[key])
		case "property":
			args = append(args, "-D", name+"="+shown[key])
		}
		if strings.HasPrefix(key, "db.connect.params.") {
			set("connection-param-file", "")
		}
	}
	for flag, entries := range mapped {
		set(flag, strings.Join(entries, ","))
	}
	for i := 0; shown["tool.arguments."+strconv.Itoa(i)] != ""; i++ {
		if arg := shown["tool.arguments."+strconv.Itoa(i)]; i == 0 && arg != "--" {
			args = append(args, "--", arg)
		} else {
			args = append(args, arg)
		}
	}
	return args, nil
}
