package mysql

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// loader is a source.Loader.
type loader struct {
	*conn
	infile bool // the server allows LOAD DATA LOCAL
}

func (db *database) Loader(ctx context.Context, verbatim bool) (source.Loader, error) {
	c, err := db.login(ctx, protocol.CLIENT_LOCAL_FILES)
	if err != nil {
		return nil, refused(ctx, err)
	}
	c.relations = db.conn.relations
	mode := "sql_mode = 'STRICT_ALL_TABLES'"
	if verbatim {
		mode = "sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00'"
	}
	var allowed [][]string
	if err = source.Exec(ctx, c, "SET NAMES utf8mb4, sql_notes = 0, max_error_count = 64, net_read_timeout = 86400, "+mode, "BEGIN"); err == nil {
		allowed, err = source.Fetch(ctx, c, "SELECT @@local_infile")
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &loader{conn: c, infile: allowed[0][0] == "1"}, nil
}

func (l *loader) Name(t *schema.Table) string        { return l.Quote(t.Relation) }
func (l *loader) Transactional(t *schema.Table) bool { return l.relations[t.Name].transactional }

func (l *loader) Run(ctx context.Context, sql string) ([][]string, error) {
	return source.Fetch(ctx, l.conn, sql)
}

func (l *loader) Generated(ctx context.Context, t *schema.Table) (names []string, err error) {
	columns, err := l.Run(ctx, "SHOW COLUMNS FROM "+l.Name(t))
	for _, c := range columns {
		if strings.Contains(c[5], " GENERATED") {
			names = append(names, c[0])
		}
	}
	return names, err
}

// takesNumber reports whether a column would misread its value as text.
func takesNumber(c schema.Column) bool {
	return typeName(c.Declared) == "bit" || typeName(c.Declared) == "year"
}

func (l *loader) Insert(ctx context.Context, into source.Insertion, rows source.Rows) error {
	if l.infile && !into.Overwrite && !into.Final {
		return l.loadData(ctx, into, rows)
	}
	var tail string
	if into.Overwrite {
		tail = " ON DUPLICATE KEY UPDATE " + source.List(into.Columns, func(c schema.Column) string {
			return fmt.Sprintf("%s = VALUES(%[1]s)", l.Quote(c.Name))
		})
	}
	before, after := make([]string, len(into.Columns)), make([]string, len(into.Columns))
	for i, c := range into.Columns {
		if before[i], after[i] = "'", "'"; takesNumber(c) {
			before[i], after[i] = "CAST('", "' AS UNSIGNED)"
		}
	}
	head := []byte("INSERT INTO " + into.Head(l.Quote) + " VALUES ")
	sql := slices.Clone(head)
	return rows(func(b *row.Batch) error {
		if b.Len() == 0 {
			return nil
		}
		sql = sql[:len(head)]
		for i := range b.Len() {
			rest := b.Row(i)
			sql = append(sql, '(')
			for c := range into.Columns {
				var value []byte
				if value, rest = rest.Cut(); value == nil {
					sql = append(sql, "NULL,"...)
				} else if kind, value := source.Plain(into.Columns[c].Kind, value); kind == schema.Binary {
					sql = append(hex.AppendEncode(append(sql, "X'"...), value), "',"...)
				} else {
					sql = append(append(source.AppendEscaped(append(sql, before[c]...), value), after[c]...), ',')
				}
			}
			sql = append(sql[:len(sql)-1], "),"...)
		}
		return source.Exec(ctx, l.conn, string(sql[:len(sql)-1])+tail)
	})
}

// loadData streams the rows as a file. Whatever file the server asks for, it gets only them.
func (l *loader) loadData(ctx context.Context, into source.Insertion, rows source.Rows) error {
	var fields, sets []string
	// MariaDB generates a new key for a 0 that is not set by SET, if any other column is.
	setsAny := slices.ContainsFunc(into.Columns, func(c schema.Column) bool { return c.Kind == schema.Binary || takesNumber(c) })
	for i, c := range into.Columns {
		field := fmt.Sprintf("@v%d", i)
		switch {
		case c.Kind == schema.Binary:
			sets = append(sets, l.Quote(c.Name)+" = UNHEX("+field+")")
		case takesNumber(c):
			sets = append(sets, l.Quote(c.Name)+" = CAST("+field+" AS UNSIGNED)")
		case setsAny && c.Kind == schema.Int:
			sets = append(sets, l.Quote(c.Name)+" = "+field)
		default:
			field = l.Quote(c.Name)
		}
		fields = append(fields, field)
	}
	sql := "LOAD DATA LOCAL INFILE 'rows' INTO TABLE " + into.Table + " CHARACTER SET utf8mb4 (" + strings.Join(fields, ", ") + ")"
	if sets != nil {
		sql += " SET " + strings.Join(sets, ", ")
	}
	if err := l.wire.Begin(ctx, sql, command(protocol.COM_QUERY, sql)); err != nil {
		return err
	}
	if err := l.expect(protocol.LocalInFile_HEADER); err != nil {
		return err
	}
	sequence := uint32(1)
	var text, packet []byte
	send := func(payload []byte) error {
		sequence++
		packet = append(binary.LittleEndian.AppendUint32(packet[:0], sequence<<24|uint32(len(payload))), payload...)
		return l.wire.Send(packet)
	}
	err := rows(func(b *row.Batch) error {
		text = source.Tabbed{Columns: into.Columns}.Append(text[:0], b)
		for payload := range slices.Chunk(text, row.BatchBytes) {
			if err := send(payload); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = send(nil)
	}
	if err == nil {
		err = l.expect(protocol.OK_HEADER)
	}
	if err != nil {
		return err
	}
	l.wire.End()

	// With a client's file, the server skips or mends a wrong row and only warns of it.
	warnings, err := l.Run(ctx, "SHOW WARNINGS")
	if len(warnings) > 0 {
		return errors.New(warnings[0][2])
	}
	return err
}

// expect reads a packet that must begin with a mark, unless it is the server's error.
func (l *loader) expect(mark byte) error {
	r := &result{wire: l.wire}
	packet, err := r.appendPacket(nil)
	switch {
	case err != nil || packet[0] == mark:
		return err
	case packet[0] == protocol.ERR_HEADER:
		return r.end(packet)
	}
	return l.wire.Fail(errProtocol)
}
