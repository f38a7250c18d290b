package fsys

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func setSite(t *testing.T, variable, name, text string) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	t.Setenv(variable, dir)
}

func TestLoadSite(t *testing.T) {
	const core = `<?xml version="1.0"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<configuration>
  <!-- <property><name>old</name><value>1</value></property> -->
  <property><name> fs.defaultFS </name><value>
    hdfs://${host}:${env.ROWFOLD_TEST_PORT:-8020}
  </value><description>the default</description></property>
  <property><name>host</name><value>core</value></property>
  <property><name>loop</name><value>${loop}</value></property>
</configuration>`
	want := Site{"fs.defaultFS": "hdfs://é:8020", "host": "é", "loop": "${loop}"}
	setSite(t, "HBASE_CONF_DIR", "hbase-site.xml",
		"<?xml version='1.0' encoding='ISO-8859-1'?><configuration><property><name>host</name><value>\xe9</value></property></configuration>")
	for _, text := range []string{core, "\ufeff" + strings.ReplaceAll(core, "\n", "\r\n")} {
		setSite(t, "HADOOP_CONF_DIR", "core-site.xml", text)
		if site, err := LoadSite(); err != nil || !maps.Equal(site, want) {
			t.Errorf("LoadSite = %q, %v", site, err)
		}
	}

	setSite(t, "HADOOP_CONF_DIR", "core-site.xml", core[:200])
	_, err := LoadSite()
	wantMessage(t, err, "core-site.xml is not a Hadoop site file")
	t.Setenv("HADOOP_CONF_DIR", filepath.Join(t.TempDir(), "mistyped"))
	_, err = LoadSite()
	wantMessage(t, err, "HADOOP_CONF_DIR must name")
}

func FuzzExpand(f *testing.F) {
	f.Add("${a}${env.B:-${a}}", "${a}}")
	f.Fuzz(func(t *testing.T, value, filling string) {
		if got := (Site{"a": filling}).expand(value); got != value && !strings.Contains(value, "${") {
			t.Errorf("%q became %q", value, got)
		}
	})
}
