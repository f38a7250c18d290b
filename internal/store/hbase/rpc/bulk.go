package rpc

import "context"

// PrepareBulkLoad returns a token for bulk loads into any table. The token is also the URI of a new
// folder on the cluster's file system that its user may write to.
func (c *Client) PrepareBulkLoad(ctx context.Context, table Table) (string, error) {
	r, err := c.callRow(ctx, table, nil, clientService, func(region Region) request {
		return request{method: "PrepareBulkLoad", body: message{}.with(1, table.message()).with(2, region.specifier())}
	})
	return r.body.text(1), err
}

// BulkLoad makes one try at moving the HFile at a URI into a region, by way of TOKEN/FAMILY/. The
// server gives no reason for a refusal, and after a passing error the file may or may not be loaded.
func (c *Client) BulkLoad(ctx context.Context, region Region, family, uri, token string) (loaded bool, err error) {
	body := message{}.with(1, region.specifier()).with(2, message{}.withText(1, family).withText(2, uri)).withBool(3, true).withText(5, token)
	r, err := c.callRegion(ctx, region, clientService, request{method: "BulkLoadHFile", body: body})
	if loaded = r.body.bool(1); !loaded {
		c.forget(region.Table)
	}
	return loaded, err
}

// CleanupBulkLoad removes a token's folder with all that is in it.
func (c *Client) CleanupBulkLoad(ctx context.Context, table Table, token string) error {
	_, err := c.callRow(ctx, table, nil, clientService, func(region Region) request {
		return request{method: "CleanupBulkLoad", body: message{}.withText(1, token).with(2, region.specifier())}
	})
	return err
}
