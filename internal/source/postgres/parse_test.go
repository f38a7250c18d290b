package postgres

import (
	"bytes"
	"encoding/binary"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source/wire"
)

// Rows come through whole, however the socket divides them, and a stream that is cut short is an error.
func FuzzRows(f *testing.F) {
	f.Add([]byte("a,,-,"+string(bytes.Repeat([]byte("x"), 33))), uint8(3), uint8(0))
	f.Add(bytes.Repeat([]byte("y"), 300), uint8(200), uint8(6))
	f.Fuzz(func(t *testing.T, text []byte, piece, missing uint8) {
		values := bytes.SplitN(text, []byte(","), 100)
		for i, value := range values {
			if values[i] = append([]byte{}, value...); string(value) == "-" {
				values[i] = nil
			}
		}
		var stream []byte
		data := &pgproto3.DataRow{Values: values}
		for _, message := range []pgproto3.Message{data, new(pgproto3.NoticeResponse), data, data, new(pgproto3.ReadyForQuery)} {
			stream, _ = message.Encode(stream)
		}
		near, far := net.Pipe()
		defer near.Close()
		go func() {
			defer far.Close()
			_, _ = far.Read(make([]byte, 1))
			for part := range slices.Chunk(stream[:max(0, len(stream)-int(missing))], 1+int(piece)) {
				_, _ = far.Write(part)
			}
		}()
		r := &result{wire: wire.New(near)}
		if err := r.wire.Begin(t.Context(), "", []byte{0}); err != nil {
			t.Fatal(err)
		}
		var got []byte
		err := row.Drain(&wire.Rows{Conn: r.wire, Fill: r.fill}, new(row.Batch), func(b *row.Batch) error {
			got = append(got, b.Data...)
			return nil
		})
		if (err != nil) != (missing > 0) || err == nil && !bytes.Equal(got, bytes.Repeat(row.Of(values...), 3)) {
			t.Errorf("with %d bytes missing, got %q and %v", missing, got, err)
		}
	})
}

func FuzzTimestamps(f *testing.F) {
	f.Add(int64(-1), 4096*microsPerDay-1)
	f.Fuzz(func(t *testing.T, first, second int64) {
		var days calendar
		for _, micros := range []int64{first, second, first} {
			got, err := asTimestamp.append(nil, binary.BigEndian.AppendUint64(nil, uint64(micros)), &days)
			at := time.Unix(946684800+micros/1e6, micros%1e6*1e3).UTC()
			if want := at.Format(time.DateTime + ".999999"); err != nil || at.Year() >= 1 && at.Year() < 290000 && string(got[1:]) != want {
				t.Errorf("got %q and %v, want %s", got, err, want)
			}
		}
	})
}
