package mysql

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

func TestParseOptions(t *testing.T) {
	got := parseOptions(`user = nobody
		[ Client ] # why
		; port = 1
		loose-ssl_ca = /a b/ca.pem
		ssl-verify-server-cert
		password = 'a#b\sc\d' # why
		password
		prompt = x
		[mysqldump]
		user = other`)
	if want := `map[password:a#b c\d sslrootcert:/a b/ca.pem verifyservercertificate:true]`; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func FuzzOptions(f *testing.F) {
	f.Add("[x]\nuser='", "a\"#\\\n")
	f.Fuzz(func(t *testing.T, before, password string) {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(password)
		if got := parseOptions(before + "\n[client]\npassword = \"" + escaped + "\" # why")["password"]; got != password {
			t.Errorf("got %q, want %q", got, password)
		}
	})
}

func FuzzRewrite(f *testing.F) {
	f.Add([]byte(row.Of([]byte("1"), []byte("1e15"), []byte("01:02:03.400"), bytes.Repeat([]byte("x"), 300))))
	f.Add([]byte{0xFE, 1})
	f.Add(append([]byte{0, 0xFF}, bytes.Repeat([]byte("0"), 300)...))
	var columns []source.Ref
	for _, declared := range []string{"int", "double", "time(3)", "text"} {
		column := &schema.Column{Type: typeOf(declared, "gbk_bin", 0, 0)}
		columns = append(columns, source.Ref{Column: column, Table: new(schema.Table)})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := newRewriter(columns).rewrite(bytes.Clone(data), 0)
		if err != nil {
			return
		}
		before, after := make([][]byte, len(columns)), make([][]byte, len(columns))
		row.Row(data).Split(before)
		row.Row(once).Split(after)
		if !bytes.Equal(before[0], after[0]) || !bytes.HasPrefix(before[2], after[2]) || !bytes.Equal(before[3], after[3]) {
			t.Errorf("%q became %q", before, after)
		}
	})
}

func FuzzBetween(f *testing.F) {
	f.Add([]byte("ab"), []byte("ab\x00"), uint8(2))
	f.Add([]byte{}, []byte{0xFF, 1}, uint8(200))
	f.Fuzz(func(t *testing.T, low, high []byte, n uint8) {
		if bytes.Compare(low, high) >= 0 {
			return
		}
		for _, value := range between(schema.Binary, low, high, int(n)) {
			if bytes.Compare(value, low) <= 0 || bytes.Compare(value, high) > 0 {
				t.Fatalf("%x is not above %x and up to %x", value, low, high)
			}
			low = value
		}
	})
}
