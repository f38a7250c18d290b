package rpc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The services of HBase's servers. A connection serves one.
const (
	clientService   = "ClientService"
	adminService    = "AdminService"
	masterService   = "MasterService"
	registryService = "ClientMetaService"
)

const (
	connectTimeout = 10 * time.Second
	maxReply       = 1 << 30 // HBase's default limit on a row
)

// endpoint is a service of one server.
type endpoint struct{ address, service string }

// request is one call. Cells travel beside the message, in a cell block.
type request struct {
	method string
	body   message
	cells  []byte
	buffer []byte // memory for the reply, if there is any to reuse
}

// reply is the answer to a request. Its cell block is frame[cellsAt:].
type reply struct {
	body    message
	frame   []byte
	cellsAt int
}

// conn carries one call at a time, so a reply is read straight into its caller's memory.
type conn struct {
	net.Conn
	calls int64
}

// connect is the whole set-up of a connection: transport, authentication and header.
func (c *Client) connect(ctx context.Context, to endpoint) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := c.config.Dial(ctx, "tcp", to.address)
	if err != nil {
		return nil, err
	}
	// A server assumes the oldest behaviour of a client that states no version.
	version := message{}.withText(1, "2.5.0").withText(2, "").withText(3, "").withText(4, "rowfold").
		withText(5, "").withText(6, "").withInt(7, 2).withInt(8, 5) // VersionInfo
	header := message{}.with(1, message{}.withText(1, c.config.User)).withText(2, to.service).
		withText(3, "org.apache.hadoop.hbase.codec.KeyValueCodec").with(5, version) // ConnectionHeader
	const simpleAuth = 0x50
	hello := binary.BigEndian.AppendUint32([]byte{'H', 'B', 'a', 's', 0, simpleAuth}, uint32(len(header)))
	if _, err := socket.Write(append(hello, header...)); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return &conn{Conn: socket}, nil
}

// exchange sends a request and reads the frame that answers it.
func (c *conn) exchange(req request, timeout time.Duration) ([]byte, error) {
	c.calls++
	header := message{}.withInt(1, c.calls).withText(3, req.method).withBool(4, true).withInt(7, timeout.Milliseconds()) // RequestHeader
	if len(req.cells) > 0 {
		header = header.with(5, message{}.withInt(1, int64(len(req.cells))))
	}
	head := make([]byte, 4, 32+len(header)+len(req.body))
	head = protowire.AppendBytes(protowire.AppendBytes(head, header), req.body)
	binary.BigEndian.PutUint32(head, uint32(len(head)-4+len(req.cells)))
	if err := c.SetDeadline(time.Now().Add(timeout)); err != nil {
		return nil, Again(err)
	}
	if _, err := (&net.Buffers{head, req.cells}).WriteTo(c.Conn); err != nil {
		return nil, Again(err)
	}
	if err := c.fill(head[:4]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(head))
	if size > maxReply {
		return nil, fmt.Errorf("%w, or is larger than 1 GiB", errMalformed)
	}
	frame := slices.Grow(req.buffer[:0], size)[:size]
	return frame, c.fill(frame)
}

// fill never returns io.EOF, which a caller could take for the end of a scan.
func (c *conn) fill(p []byte) error {
	switch _, err := io.ReadFull(c, p); {
	case errors.Is(err, io.EOF):
		return Again(errors.New("the server closed the connection"))
	case err != nil:
		return Again(err)
	}
	return nil
}

// parseReply takes apart the frame that answers call number id.
func parseReply(frame []byte, id int64) (reply, error) {
	first, n := protowire.ConsumeBytes(frame)
	header := message(first) // ResponseHeader
	if n < 0 || !header.valid() {
		return reply{}, errMalformed
	}
	if e := header.bytes(2); e != nil {
		return reply{}, newException(e.text(1), e.text(2))
	}
	body, m := protowire.ConsumeBytes(frame[n:])
	if m < 0 || header.int(1) != id || !message(body).valid() || header.bytes(3).int(1) != int64(len(frame)-n-m) {
		return reply{}, errMalformed
	}
	return reply{body: body, frame: frame, cellsAt: n + m}, nil
}

// call makes one try at a request, on an idle connection or a new one.
func (c *Client) call(ctx context.Context, to endpoint, req request) (r reply, err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if err != nil {
			err = fmt.Errorf("%s on %s: %w", req.method, to.address, err)
		}
	}()
	if err := ctx.Err(); err != nil {
		return r, err
	}
	link := c.takeIdle(to)
	if link == nil {
		if link, err = c.connect(ctx, to); err != nil {
			return r, Again(err)
		}
	}
	stop := context.AfterFunc(ctx, func() { _ = link.Close() })
	frame, err := link.exchange(req, c.config.Timeout)
	if err == nil {
		r, err = parseReply(frame, link.calls)
	}
	if stop() && err == nil {
		c.keepIdle(to, link)
	} else {
		_ = link.Close() // some exceptions end the connection
	}
	return r, err
}

func (c *Client) takeIdle(to endpoint) *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := c.idle[to]
	if len(idle) == 0 {
		return nil
	}
	c.idle[to] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

func (c *Client) keepIdle(to endpoint, link *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle == nil {
		_ = link.Close()
		return
	}
	c.idle[to] = append(c.idle[to], link)
}
