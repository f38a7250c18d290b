package rpc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Attributes are the settings of a table or a family, by the names that the HBase shell uses.
type Attributes map[string]string

// Schema describes a table.
type Schema struct {
	Table      Table
	Attributes Attributes
	Families   map[string]Attributes
}

// addTo adds the attributes to a TableSchema or a ColumnFamilySchema.
func (a Attributes) addTo(m message) message {
	for _, key := range slices.Sorted(maps.Keys(a)) {
		m = m.with(2, message{}.withText(1, key).withText(2, a[key]))
	}
	return m
}

func (s Schema) message() message {
	m := s.Attributes.addTo(message{}.with(1, s.Table.message()))
	for name, attributes := range s.Families {
		m = m.with(3, attributes.addTo(message{}.withText(1, name)))
	}
	return m
}

func parseAttributes(m message) Attributes {
	a := Attributes{}
	for pair := range m.each(2) {
		a[pair.bytes.text(1)] = pair.bytes.text(2)
	}
	return a
}

// withNonce adds the two fields, from number n, by which the master knows a request that is sent again.
func (m message) withNonce(n protowire.Number) message {
	return m.withInt(n, rand.Int64()|1).withInt(n+1, rand.Int64()|1)
}

// procedure starts a procedure on the master and waits for its end. It waits even once ctx is
// cancelled, since the master goes on regardless and the caller may want to undo its work.
func (c *Client) procedure(ctx context.Context, method string, body message) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	started, err := c.callMaster(ctx, method, body)
	if err != nil {
		return err
	}
	return c.await(ctx, method, started.int(1))
}

func (c *Client) await(ctx context.Context, method string, id int64) error {
	const running, finished = 1, 2
	var result message // GetProcedureResultResponse
	err := c.Retry(ctx, func() (err error) {
		if result, err = c.callMaster(ctx, "getProcedureResult", message{}.withInt(1, id)); result.int(1) == running {
			return Again(fmt.Errorf("%s, the master's procedure %d, is still running; the master's log says what it waits for", method, id))
		}
		return err
	})
	switch failure := result.bytes(5).bytes(2); {
	case err != nil:
		return err
	case result.int(1) != finished:
		return fmt.Errorf("%s: the master has lost procedure %d", method, id)
	case result.has(5):
		return fmt.Errorf("%s: %w", method, newException(failure.text(1), failure.text(2)))
	}
	return nil
}

// CreateNamespace makes a namespace, or returns ErrNamespaceExists.
func (c *Client) CreateNamespace(ctx context.Context, name string) error {
	return c.procedure(ctx, "CreateNamespace", message{}.with(1, message{}.withText(1, name)).withNonce(2))
}

// DeleteNamespace removes an empty namespace.
func (c *Client) DeleteNamespace(ctx context.Context, name string) error {
	return c.procedure(ctx, "DeleteNamespace", message{}.withText(1, name).withNonce(2))
}

// Tables describes the tables of a namespace, or returns ErrNamespaceNotFound.
func (c *Client) Tables(ctx context.Context, namespace string) ([]Schema, error) {
	answer, err := c.callMaster(ctx, "ListTableDescriptorsByNamespace", message{}.withText(1, namespace))
	var schemas []Schema
	for table := range answer.each(1) { // TableSchema
		schema := Schema{Table{namespace, table.bytes.bytes(1).text(2)}, parseAttributes(table.bytes), map[string]Attributes{}}
		for family := range table.bytes.each(3) {
			schema.Families[family.bytes.text(1)] = parseAttributes(family.bytes)
		}
		schemas = append(schemas, schema)
	}
	return schemas, err
}

// CreateTable makes a table and waits until it serves. The splits are ascending and not empty.
func (c *Client) CreateTable(ctx context.Context, schema Schema, splits [][]byte) error {
	body := message{}.with(1, schema.message())
	for _, split := range splits {
		body = body.with(2, split)
	}
	defer c.forget(schema.Table)
	return c.procedure(ctx, "CreateTable", body.withNonce(3))
}

// ModifyTable gives a table another schema, and waits until its regions have reopened with it.
func (c *Client) ModifyTable(ctx context.Context, schema Schema) error {
	return c.procedure(ctx, "ModifyTable", message{}.with(1, schema.Table.message()).with(2, schema.message()).withNonce(3))
}

// DisableTable takes a table offline, if it is not, once other procedures are done with it.
func (c *Client) DisableTable(ctx context.Context, table Table) error {
	defer c.forget(table)
	return c.Retry(ctx, func() error {
		switch state, err := c.tableState(ctx, table); {
		case err != nil || state == disabled:
			return err
		case state == enabled:
			return c.procedure(ctx, "DisableTable", message{}.with(1, table.message()).withNonce(2))
		}
		return Again(fmt.Errorf("%s is still being enabled or disabled", table))
	})
}

// DropTable disables and deletes a table. A missing table is no error.
func (c *Client) DropTable(ctx context.Context, table Table) error {
	err := c.DisableTable(ctx, table)
	if err == nil {
		err = c.procedure(ctx, "DeleteTable", message{}.with(1, table.message()).withNonce(2))
	}
	if errors.Is(err, ErrTableNotFound) {
		return nil
	}
	return err
}
