// Package testenv gives tests fresh databases, folders and namespaces on the real servers that scripts/servers starts.
// A missing server fails the test; only the tests on the optional sample data skip.
package testenv

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root returns the folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// SharedData returns the folder of public sample data that ROWFOLD_DATA names, and skips the test if it is unset.
func SharedData(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("ROWFOLD_DATA")
	if dir == "" {
		t.Skip("ROWFOLD_DATA does not name a folder of sample data")
	}
	_, err := os.Stat(dir)
	check(t, err)
	return dir
}

// CAFile returns the certificate of the authority that signed the database servers' own.
// They are valid for localhost and 127.0.0.1.
func CAFile(t testing.TB) string {
	t.Helper()
	return serverFile(t, "tls", "ca.pem")
}

func serverFile(t testing.TB, path ...string) string {
	t.Helper()
	return filepath.Join(setting(t, "ROWFOLD_SERVERS"), filepath.Join(path...))
}

// setting returns a variable that `scripts/servers env` exports.
func setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set. %s", name, advice)
	}
	return value
}

const advice = "Run `make test`, or start the servers with:\n" +
	`scripts/servers up /tmp/rowfold && eval "$(scripts/servers env /tmp/rowfold)"`

// freshName returns a lower-case identifier that no other test uses.
func freshName() string { return "t_" + strings.ToLower(rand.Text()[:12]) }

// run returns the standard output of a command that must succeed.
func run(t testing.TB, input io.Reader, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = input, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func parseURL(t testing.TB, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	check(t, err)
	return u
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
