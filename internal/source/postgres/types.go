package postgres

import "github.com/rowfold/rowfold/schema"

// The built-in types that matter here, by their fixed numbers in pg_type.
const (
	boolOID        = 16
	byteaOID       = 17
	nameOID        = 19
	int8OID        = 20
	int2OID        = 21
	int4OID        = 23
	textOID        = 25
	oidOID         = 26
	jsonOID        = 114
	xmlOID         = 142
	float4OID      = 700
	float8OID      = 701
	moneyOID       = 790
	bpcharOID      = 1042
	varcharOID     = 1043
	dateOID        = 1082
	timeOID        = 1083
	timestampOID   = 1114
	timestamptzOID = 1184
	numericOID     = 1700
	uuidOID        = 2950
	jsonbOID       = 3802
)

// baseType is the type under all of a column's domains.
type baseType struct {
	oid       int64
	modifier  int64 // for money, its scale
	enum      bool
	name      string // in SQL, without a length
	equals    string // its equality operator, in SQL
	collation string // the column's, in SQL
	bytewise  bool   // whether that collation finds only equal bytes equal
}

func (b baseType) schemaType() schema.Type {
	switch b.oid {
	case boolOID:
		return schema.Type{Kind: schema.Bool}
	case int2OID:
		return schema.Type{Kind: schema.Int, Digits: 5, Bits: 16}
	case int4OID, oidOID:
		return schema.Type{Kind: schema.Int, Digits: 10, Bits: 32, Unsigned: b.oid == oidOID}
	case int8OID:
		return schema.Type{Kind: schema.Int, Digits: 19, Bits: 64}
	case float4OID:
		return schema.Type{Kind: schema.Float, Bits: 32, Loose: true}
	case float8OID:
		return schema.Type{Kind: schema.Float, Bits: 64, Loose: true}
	case numericOID:
		return numeric(b.modifier)
	case moneyOID:
		return schema.Type{Kind: schema.Decimal, Digits: 19, Scale: int(b.modifier), Loose: true}
	case byteaOID:
		return schema.Type{Kind: schema.Binary, Large: true}
	case dateOID:
		return schema.Type{Kind: schema.Date}
	case timeOID:
		return schema.Type{Kind: schema.Time}
	case timestampOID:
		return schema.Type{Kind: schema.DateTime}
	case timestamptzOID:
		return schema.Type{Kind: schema.Instant}
	case textOID, varcharOID, nameOID:
		return schema.Type{Kind: schema.Text, Loose: !b.bytewise, Large: b.oid == textOID}
	case jsonOID, jsonbOID, xmlOID:
		return schema.Type{Kind: schema.Text, Loose: true, Large: true}
	}
	return schema.Type{Kind: schema.Text, Loose: b.oid != uuidOID && !b.enum}
}

// numeric decodes precision and scale. The scale is 11 bits with a sign, and may pass the precision.
func numeric(modifier int64) schema.Type {
	t := schema.Type{Kind: schema.Decimal, Loose: true}
	if modifier -= 4; modifier >= 0 {
		precision, scale := int(modifier>>16), int(modifier&0x7FF^0x400)-0x400
		t.Digits, t.Scale = max(precision, scale, precision-scale), max(scale, 0)
	}
	return t
}
