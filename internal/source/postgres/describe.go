package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/rowfold/rowfold/internal/source"
)

// Describe implements source.Describer. A column of money is Text, unless the statement casts it.
func (c *conn) Describe(ctx context.Context, sql string) ([]source.Heading, error) {
	fields, err := c.prepare(ctx, sql)
	if err != nil || len(fields) == 0 {
		return nil, err
	}
	names, err := source.Fetch(ctx, c, "SELECT "+source.List(fields, func(f pgproto3.FieldDescription) string {
		return fmt.Sprintf("format_type(%d, %d)", f.DataTypeOID, f.TypeModifier)
	}))
	if err != nil {
		return nil, err
	}
	headings := make([]source.Heading, len(fields))
	for i, f := range fields {
		h, base := &headings[i], baseType{oid: int64(f.DataTypeOID), modifier: int64(f.TypeModifier)}
		if base.oid == moneyOID {
			base.oid = varcharOID
		}
		h.Name, h.Type, h.Nullable = string(f.Name), base.schemaType(), true
		h.Declared = names[0][i]
		h.Width = map[int64]int{boolOID: 1, int2OID: 6, int4OID: 11, oidOID: 10, float4OID: 15, dateOID: 13, timeOID: 15}[base.oid]
		switch {
		case base.modifier < 0:
		case base.oid == varcharOID || base.oid == bpcharOID:
			h.Width = int(base.modifier) - 4
		case base.oid == numericOID:
			h.Width = 1 + h.Digits + min(h.Scale, 1)
		}
	}
	return headings, nil
}

// prepare returns the descriptions of a statement's columns.
func (c *conn) prepare(ctx context.Context, sql string) ([]pgproto3.FieldDescription, error) {
	if err := c.send(ctx, sql, &pgproto3.Parse{Query: sql}, &pgproto3.Describe{ObjectType: 'S'}, new(pgproto3.Sync)); err != nil {
		return nil, err
	}
	r := &result{wire: c.wire}
	if err := r.skipTo('T'); err == io.EOF {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	message, err := c.wire.Append(nil, 1+int(binary.BigEndian.Uint32(c.wire.Data[1:])))
	if err != nil {
		return nil, err
	}
	var description pgproto3.RowDescription
	if len(message) < messageHeader || description.Decode(message[messageHeader:]) != nil {
		return nil, c.wire.Fail(errProtocol)
	}
	if err := r.skipTo(0); err != io.EOF { // no message is of this type
		return nil, err
	}
	return description.Fields, nil
}
