// Command drain has a server send the results of some queries, two at a time, drops
// the bytes and prints the number of rows. No client can be faster. It takes a URL and then the queries.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: drain URL QUERY...")
	}
	drain := drainPostgres
	if strings.HasPrefix(os.Args[1], "mysql:") {
		drain = drainMySQL
	}
	var total atomic.Int64
	var group errgroup.Group
	group.SetLimit(2)
	for _, query := range os.Args[2:] {
		group.Go(func() error {
			rows, err := drain(os.Args[1], query)
			total.Add(rows)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total.Load())
}

// skim sends a request, and shows each message's first five bytes to look, which returns its whole size, or 0 to stop.
func skim(socket net.Conn, request []byte, look func(head []byte) int) error {
	defer socket.Close()
	_, err := socket.Write(request)
	for r := bufio.NewReaderSize(socket, 256<<10); err == nil; {
		var head []byte
		if head, err = r.Peek(5); err == nil {
			size := look(head)
			if size == 0 {
				break
			}
			_, err = r.Discard(size)
		}
	}
	return err
}

var errRefused = errors.New("the server refused the query")

func drainPostgres(address, query string) (rows int64, err error) {
	login, err := pgconn.Connect(context.Background(), address)
	if err != nil {
		return 0, err
	}
	taken, err := login.Hijack()
	if err != nil {
		return 0, err
	}
	sql := "COPY (" + query + ") TO STDOUT\x00"
	var refused error
	err = skim(taken.Conn, append(binary.BigEndian.AppendUint32([]byte{'Q'}, uint32(4+len(sql))), sql...), func(head []byte) int {
		switch head[0] {
		case 'd':
			rows++
		case 'E':
			refused = errRefused
		case 'Z':
			return 0
		}
		return 1 + int(binary.BigEndian.Uint32(head[1:]))
	})
	return rows, errors.Join(err, refused)
}

func drainMySQL(address, query string) (rows int64, err error) {
	u, err := url.Parse(address)
	if err != nil {
		return 0, err
	}
	password, _ := u.User.Password()
	login, err := client.Connect(u.Host, u.User.Username(), password, strings.TrimPrefix(u.Path, "/"), func(c *client.Conn) error {
		c.UnsetCapability(mysql.CLIENT_QUERY_ATTRIBUTES | mysql.CLIENT_DEPRECATE_EOF)
		return nil
	})
	if err == nil {
		_, err = login.Execute("SET character_set_results = binary") // which saves the server a pass over each value
	}
	if err != nil {
		return 0, err
	}
	request := append(append(binary.LittleEndian.AppendUint32(nil, uint32(1+len(query))), mysql.COM_QUERY), query...)
	var refused error
	marks := 0 // one follows the columns, and one the rows
	err = skim(login.Conn.Conn, request, func(head []byte) int {
		switch {
		case head[4] == mysql.ERR_HEADER:
			refused, marks = errRefused, 2
		case head[4] == mysql.EOF_HEADER:
			marks++
		case marks == 1:
			rows++
		}
		if marks == 2 {
			return 0
		}
		return 4 + int(binary.LittleEndian.Uint32(head)&0xFFFFFF)
	})
	return rows, errors.Join(err, refused)
}
