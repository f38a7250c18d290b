package mysql

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/rowfold/rowfold/internal/source"
)

const collationSQL = `SELECT name, maxlen FROM (SELECT id, collation_name AS name, character_set_name FROM information_schema.collations
	/*M!101001 UNION ALL SELECT id, full_collation_name, character_set_name FROM information_schema.collation_character_set_applicability */
) c JOIN information_schema.character_sets USING (character_set_name) WHERE id = %d`

// Describe implements source.Describer. A statement that cannot be prepared has no headings.
func (c *conn) Describe(ctx context.Context, sql string) ([]source.Heading, error) {
	// Only then does the server name each column's own collation.
	if err := source.Exec(ctx, c, "SET character_set_results = NULL"); err != nil {
		return nil, err
	}
	fields, err := c.prepare(ctx, sql)
	if e, ok := errors.AsType[*serverError](err); ok && e.code == protocol.ER_UNSUPPORTED_PS {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	headings, collations := make([]source.Heading, len(fields)), map[uint16][]string{}
	for i, f := range fields {
		if collations[f.Charset] == nil {
			found, err := source.Fetch(ctx, c, fmt.Sprintf(collationSQL, f.Charset))
			if err != nil {
				return nil, err
			}
			collations[f.Charset] = append(found, []string{"binary", "1"})[0]
		}
		headings[i] = headingOf(f, collations[f.Charset][0], int(source.Number(collations[f.Charset][1])))
	}
	return headings, source.Exec(ctx, c, "SET character_set_results = binary")
}

// prepare returns the descriptions of a statement's columns. The statement ends with the connection.
func (c *conn) prepare(ctx context.Context, sql string) (fields []*protocol.Field, err error) {
	if err := c.wire.Begin(ctx, sql, command(protocol.COM_STMT_PREPARE, sql)); err != nil {
		return nil, err
	}
	r := &result{wire: c.wire}
	head, err := r.appendPacket(nil)
	switch {
	case err != nil:
		return nil, err
	case head[0] == protocol.ERR_HEADER:
		return nil, r.end(head)
	case len(head) < 9:
		return nil, c.wire.Fail(errProtocol)
	}
	parameters, columns := binary.LittleEndian.Uint16(head[7:]), binary.LittleEndian.Uint16(head[5:])
	for _, n := range []int{int(parameters), int(columns)} {
		fields = nil
		for i := range n + min(n, 1) { // a mark follows a list that is not empty
			packet, err := r.appendPacket(nil)
			if err == nil && i < n {
				fields = append(fields, new(protocol.Field))
				err = fields[i].Parse(packet)
			}
			if err != nil {
				return nil, c.wire.Fail(err)
			}
		}
	}
	c.wire.End()
	return fields, nil
}

func headingOf(f *protocol.Field, collation string, bytesPerChar int) source.Heading {
	h := source.Heading{Width: int(f.ColumnLength) / bytesPerChar}
	precision, scale, binary := h.Width, int(f.Decimal), collation == "binary"
	name := map[byte]string{
		protocol.MYSQL_TYPE_TINY: fmt.Sprintf("tinyint(%d)", h.Width), protocol.MYSQL_TYPE_SHORT: "smallint", protocol.MYSQL_TYPE_INT24: "mediumint",
		protocol.MYSQL_TYPE_LONG: "int", protocol.MYSQL_TYPE_LONGLONG: "bigint", protocol.MYSQL_TYPE_YEAR: "year",
		protocol.MYSQL_TYPE_BIT: fmt.Sprintf("bit(%d)", h.Width), protocol.MYSQL_TYPE_FLOAT: "float", protocol.MYSQL_TYPE_DOUBLE: "double",
		protocol.MYSQL_TYPE_NEWDECIMAL: "decimal", protocol.MYSQL_TYPE_DATE: "date", protocol.MYSQL_TYPE_TIME: "time(6)",
		protocol.MYSQL_TYPE_DATETIME: "datetime(6)", protocol.MYSQL_TYPE_TIMESTAMP: "timestamp(6)", protocol.MYSQL_TYPE_JSON: "json",
		protocol.MYSQL_TYPE_NULL: "char",
	}[f.Type]
	large := protocol.MYSQL_TYPE_TINY_BLOB <= f.Type && f.Type <= protocol.MYSQL_TYPE_BLOB
	switch unsigned := f.Flag&protocol.UNSIGNED_FLAG != 0; {
	case f.Type == protocol.MYSQL_TYPE_NULL:
		collation = "utf8mb4_bin"
	case name == "decimal" && unsigned:
		precision -= min(scale, 1)
	case name == "decimal":
		precision -= min(scale, 1) + 1
	case name != "" && unsigned && f.Type != protocol.MYSQL_TYPE_YEAR:
		name += " unsigned"
	case name != "":
	case f.Flag&(protocol.ENUM_FLAG|protocol.SET_FLAG) != 0:
		name = "enum"
	case large && binary:
		name = "blob"
	case large:
		name = "text"
	case f.Type == protocol.MYSQL_TYPE_STRING && binary:
		name = "binary"
	case f.Type == protocol.MYSQL_TYPE_STRING:
		name = "char"
	case binary:
		name = "varbinary"
	default:
		name = "varchar"
	}
	if f.Flag&protocol.ZEROFILL_FLAG != 0 && f.Type != protocol.MYSQL_TYPE_YEAR && f.Type != protocol.MYSQL_TYPE_TIMESTAMP {
		name += " zerofill"
	}
	h.Name, h.Type, h.Nullable = string(f.Name), typeOf(name, collation, precision, scale), true
	return h
}
