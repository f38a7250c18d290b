package source

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowfold/rowfold/schema"
)

// Address is the address of a database on a server. It prints without its secrets.
type Address struct {
	Engine schema.Engine
	Hosts  string // host:port, of which either may be missing; for PostgreSQL, a list of them
	// Settings holds user, password, database and the parameters, each under its name in aliases.
	Settings map[string]string
	shown    string
}

// aliases lists each setting that an address may hold: its own name, and then the others that it has
// in the engines' clients and JDBC drivers. Letter case, - and _ do not count.
var aliases = []string{
	"user username", "password pwd", "database dbname", "host", "port", "socket localsocket unixsocket",
	"sslmode", "ssl usessl", "requiressl", "verifyservercertificate sslverifyservercert", "trustservercertificate",
	"sslrootcert sslca serversslcert", "sslcert", "sslkey", "sslpassword", "sslsni", "sslnegotiation",
	"connect_timeout", "defaults_file defaultsextrafile", "passfile", "service", "servicefile", "options",
	"application_name", "target_session_attrs", "channel_binding", "require_auth",
}

// SettingName returns the name under which Address.Settings holds a parameter or option, or "".
func SettingName(typed string) string {
	plain := strings.NewReplacer("-", "", "_", "")
	typed = plain.Replace(strings.ToLower(typed))
	for _, names := range aliases {
		if slices.Contains(strings.Fields(plain.Replace(names)), typed) {
			return strings.Fields(names)[0]
		}
	}
	return ""
}

// EngineOf returns the engine that an address's scheme names, or "" if it names no server.
func EngineOf(address string) schema.Engine {
	scheme, _, found := strings.Cut(strings.TrimPrefix(strings.ToLower(address), "jdbc:"), ":")
	switch {
	case found && (scheme == "mysql" || scheme == "mariadb"):
		return schema.MySQL
	case found && (scheme == "postgres" || scheme == "postgresql"):
		return schema.Postgres
	}
	return ""
}

// ParseAddress reads a server's address. A password may hold any character unescaped, so no error
// repeats a part of the address that could be one.
func ParseAddress(address string) (*Address, error) {
	a := &Address{Engine: EngineOf(address), Settings: map[string]string{}}
	malformed := errors.New("the address is malformed; write it as " + string(a.Engine) + "://user@host:port/database")
	scheme, rest, found := strings.Cut(address, "://")
	if !found || strings.Contains(strings.TrimPrefix(strings.ToLower(scheme), "jdbc:"), ":") {
		return nil, malformed
	}
	a.shown = scheme + "://"
	if at := endOfAccount(rest); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		a.set("user", user)
		a.set("password", password)
		a.shown, rest = a.shown+user+"@", rest[at+1:]
	}
	place, query, _ := strings.Cut(rest, "?")
	hosts, database, _ := strings.Cut(place, "/")
	if !validHosts(hosts) || strings.ContainsAny(place, "=;&") || strings.Contains(hosts, "(") {
		return nil, malformed
	}
	a.Hosts, a.shown = unescape(hosts), a.shown+place
	a.set("database", database)
	return a, a.parseQuery(query, strings.HasPrefix(strings.ToLower(scheme), "jdbc:"))
}

// endOfAccount finds the @ after user and password: the last one that is not in a parameter's value.
func endOfAccount(text string) int {
	for i := range len(text) {
		if text[i] != '?' && text[i] != '&' && text[i] != ';' {
			continue
		}
		if name, _, found := strings.Cut(text[i+1:], "="); found && SettingName(name) != "" {
			return strings.LastIndexByte(text[:i], '@')
		}
	}
	return strings.LastIndexByte(text, '@')
}

func validHosts(hosts string) bool {
	for host := range strings.SplitSeq(hosts, ",") {
		if _, port, found := strings.Cut(host[strings.LastIndexByte(host, ']')+1:], ":"); found {
			if _, err := strconv.ParseUint(port, 10, 16); err != nil {
				return false
			}
		}
	}
	return true
}

// parseQuery takes in the parameters. JDBC drivers have hundreds that mean nothing here. In other
// addresses an unknown one is refused, as it may be a misspelt demand for TLS.
func (a *Address) parseQuery(query string, jdbc bool) error {
	separator, afterSecret := "?", false
	for parameter := range strings.SplitSeq(query, "&") {
		typed, value, found := strings.Cut(parameter, "=")
		name := SettingName(typed)
		switch {
		case parameter == "" || name == "" && jdbc:
			continue
		case name == "" && afterSecret:
			return errors.New("the address has an unknown parameter after the password; write an & in a password as %26")
		case name == "" && !found:
			return errors.New("the address is malformed; write each parameter as name=value")
		case name == "":
			return fmt.Errorf("the address has the unknown parameter %q; docs/sources.md lists the known ones", typed)
		case strings.HasSuffix(name, "password"):
			afterSecret = true
		case strings.Contains(strings.ToLower(value), "password="):
			return errors.New("the address is malformed; separate its parameters with &")
		default:
			a.shown, separator = a.shown+separator+parameter, "&"
		}
		if ms, err := strconv.Atoi(value); err == nil && jdbc && name == "connect_timeout" && a.Engine == schema.MySQL {
			value = strconv.Itoa((ms + 999) / 1000)
		}
		if form, err := url.QueryUnescape(value); err == nil && jdbc && strings.Contains(value, "%") {
			value = url.PathEscape(form) // a URL encoder has written it, with + for a space
		}
		a.set(name, value)
	}
	return nil
}

func (a *Address) set(name, escaped string) {
	if escaped != "" {
		a.Settings[name] = unescape(escaped)
	}
}

// unescape decodes %XX. Text with any other % was not escaped, and stays as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// String returns the address without passwords and without the parameters that were ignored.
func (a *Address) String() string { return a.shown }

// Password returns the password in the address, or else the one in ROWFOLD_PASSWORD.
func (a *Address) Password() string {
	return cmp.Or(a.Settings["password"], os.Getenv("ROWFOLD_PASSWORD"))
}

// ConnectTimeout limits connecting and logging in, unless connect_timeout says otherwise.
const ConnectTimeout = 10 * time.Second

// Unreachable words an error of the network on the way to a server. It returns nil for any other error.
func Unreachable(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("host %s was not found; check its name", dns.Name)
	}
	if late, ok := errors.AsType[net.Error](err); ok && late.Timeout() {
		return errors.New("the server did not answer in time; check the host, the port and any firewall, or raise connect_timeout")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return fmt.Errorf("%w; check that the server is running and listens there", op)
	}
	return nil
}
