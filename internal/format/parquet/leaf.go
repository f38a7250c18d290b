package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/rowfold/rowfold/internal/format/codec"
	"github.com/rowfold/rowfold/internal/format/typed"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// span is where a value, with its length in front, lies in the data of its cells.
type span struct{ at, size uint32 }

// cells is a series of values, encoded as in a row. The data begins with a NULL.
type cells struct {
	data   []byte
	spans  []span // the values that have not been taken
	buffer []span
}

func (c *cells) reset() { c.data, c.spans = append(c.data[:0], row.Null), c.buffer[:0] }

func (c *cells) add(value []byte) {
	at := len(c.data)
	c.data = row.Append(c.data, value)
	c.spans = append(c.spans, span{uint32(at), uint32(len(c.data) - at)})
}

// begin starts a value of at most row.MaxShort bytes, which the caller appends to the result and passes to end.
func (c *cells) begin() []byte { return append(c.data, 0) }

func (c *cells) end(data []byte) {
	at := len(c.data)
	if size := len(data) - at - 1; size <= row.MaxShort {
		data[at], c.data, c.spans = byte(size), data, append(c.spans, span{uint32(at), uint32(size + 1)})
	} else {
		c.add(slices.Clone(data[at+1:]))
	}
}

// seal ends the adding of values.
func (c *cells) seal() { c.data, c.buffer = slices.Grow(c.data, codec.Short), c.spans }

// leaf reads one column chunk, a page at a time. Its cells have a value or a NULL for each pair of levels.
type leaf struct {
	typ     *typed.Type
	defined byte // the definition level of a value that is not NULL
	pages   parquet.Pages
	page    parquet.Page

	cells
	definitions, repetitions []byte // of the whole page
	plain, dictionary        cells
}

func (l *leaf) open(chunk parquet.ColumnChunk) {
	l.pages, l.spans, l.dictionary.spans = chunk.Pages(), nil, nil
}

func (l *leaf) close() error {
	parquet.Release(l.page)
	pages := l.pages
	if l.page, l.pages = nil, nil; pages == nil {
		return nil
	}
	return pages.Close()
}

// more reports whether the chunk has another value, and makes it ready.
func (l *leaf) more() (bool, error) {
	for len(l.spans) == 0 {
		parquet.Release(l.page)
		var err error
		if l.page, err = l.pages.ReadPage(); err == io.EOF { // a wrapped one is a file that was cut short
			return false, nil
		} else if err != nil {
			return false, err
		}
		l.load(l.page)
	}
	return true, nil
}

// need makes another value ready.
func (l *leaf) need() error {
	more, err := l.more()
	if !more && err == nil {
		return errors.New("a column has fewer values than its row group")
	}
	return err
}

func (l *leaf) load(page parquet.Page) {
	l.definitions, l.repetitions = page.DefinitionLevels(), page.RepetitionLevels()
	total := int(page.NumValues())
	present := total - int(page.NumNulls())
	spans := slices.Grow(l.buffer[:0], total)[:total]
	switch dictionary := page.Dictionary(); {
	case present == 0:
		l.plain.reset()
		l.plain.seal()
		l.data = l.plain.data
	case dictionary != nil:
		if l.dictionary.spans == nil {
			l.decode(&l.dictionary, dictionary.Page().Data(), dictionary.Len())
		}
		indexes := page.Data()
		for i, index := range indexes.Int32()[:present] {
			spans[i] = l.dictionary.spans[index]
		}
		l.data = l.dictionary.data
	default:
		l.decode(&l.plain, page.Data(), present)
		copy(spans, l.plain.spans[:present])
		l.data = l.plain.data
	}
	for i := total - 1; i >= present; i-- { // spread the values out among the NULLs
		if l.definitions[i] == l.defined {
			present--
			spans[i] = spans[present]
		} else {
			spans[i] = span{0, 1}
		}
	}
	l.spans, l.buffer = spans, spans
}

// decode turns the first n values into text.
func (l *leaf) decode(c *cells, values encoding.Values, n int) {
	c.reset()
	defer c.seal()
	switch t := l.typ; values.Kind() {
	case encoding.Boolean:
		for i, bits := 0, values.Boolean(); i < n; i++ {
			c.end(strconv.AppendBool(c.begin(), bits[i/8]>>(i%8)&1 == 1))
		}
	case encoding.Int32:
		for _, v := range values.Int32()[:n] {
			c.end(t.AppendInt(c.begin(), int64(v)))
		}
	case encoding.Int64:
		for _, v := range values.Int64()[:n] {
			c.end(t.AppendInt(c.begin(), v))
		}
	case encoding.Int96: // nanoseconds of the day, and the Julian day
		const epoch = 2440588
		for _, v := range values.Int96()[:n] {
			c.end(typed.AppendDateTime(c.begin(), int64(int32(v[2]))-epoch, int64(v[1])<<32|int64(v[0]), 9))
		}
	case encoding.Float:
		for _, v := range values.Float()[:n] {
			c.end(row.AppendFloat(c.begin(), float64(v), 32))
		}
	case encoding.Double:
		for _, v := range values.Double()[:n] {
			c.end(row.AppendFloat(c.begin(), v, 64))
		}
	case encoding.ByteArray:
		data, offsets := values.ByteArray()
		for i := range n {
			l.addBytes(c, data[offsets[i]:offsets[i+1]])
		}
	default:
		data, size := values.FixedLenByteArray()
		for i := range n {
			l.addBytes(c, data[i*size:(i+1)*size])
		}
	}
}

func (l *leaf) addBytes(c *cells, value []byte) {
	switch {
	case l.typ.Kind == schema.Decimal:
		c.end(l.typ.AppendWide(c.begin(), value))
	case l.typ.Declared == declaredUUID:
		c.end(typed.AppendUUID(c.begin(), value))
	case l.typ.Declared == declaredHalf:
		c.end(row.AppendFloat(c.begin(), halfFloat(binary.LittleEndian.Uint16(value)), 32))
	case value == nil:
		c.add([]byte{})
	default:
		c.add(value)
	}
}

func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := float64(1-2*int(bits>>15)), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}
