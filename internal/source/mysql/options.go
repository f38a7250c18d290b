package mysql

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowfold/rowfold/internal/source"
)

// readOptions reads an option file, or ~/.my.cnf if there is one.
func readOptions(path string) (map[string]string, error) {
	named := path != ""
	if !named {
		home, _ := os.UserHomeDir() // without a home there is no such file
		path = filepath.Join(home, "/.my.cnf")
	}
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil && (named || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("reading the option file: %w", err)
	}
	return parseOptions(string(text)), nil
}

// parseOptions returns the settings in the groups that clients read.
func parseOptions(text string) map[string]string {
	options, wanted := map[string]string{}, false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(withoutComment(line))
		if group, found := strings.CutPrefix(line, "["); found {
			group = strings.ToLower(strings.Trim(group, " \t]"))
			wanted = slices.Contains([]string{"client", "client-server", "client-mariadb", "mysql", "rowfold"}, group)
			continue
		}
		typed, value, found := strings.Cut(line, "=")
		name := source.SettingName(strings.TrimPrefix(strings.TrimSpace(typed), "loose"))
		if !found {
			value = "true"
		}
		if wanted && name != "" && (found || name != "password") { // a bare password asks for a prompt
			options[name] = optionValue(strings.TrimSpace(value))
		}
	}
	return options
}

// withoutComment cuts a line at a # outside quotes.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != 0:
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#':
			return line[:i]
		}
	}
	return line
}

func optionValue(value string) string {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		value = value[1 : n-1]
	}
	return strings.NewReplacer(`\b`, "\b", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\s`, " ", `\\`, `\`, `\"`, `"`, `\'`, `'`).Replace(value)
}
