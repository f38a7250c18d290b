package delta

import (
	"context"
	"encoding/binary"
	"iter"
	"runtime"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/shuffle"
)

// spool sorts changes by family and cell. A record's key is the row, the qualifier and the timestamp; its
// value is its flags, the length of the row, and the cell's value.
type spool struct {
	sorted        *shuffle.Shuffle
	writer        *shuffle.Writer
	partitions    map[[2]string]int // by table and family
	key, value    []byte
	puts, deletes int64
}

const (
	isDelete = 1 << iota
	isVersion
)

func newSpool(ctx context.Context, layout *fold.Layout, memory int64) *spool {
	s := &spool{partitions: map[[2]string]int{}}
	for _, t := range layout.Tables {
		for _, f := range t.Families {
			s.partitions[[2]string{t.Name, f.Name}] = len(s.partitions)
		}
	}
	s.sorted = shuffle.New(shuffle.Options{Context: ctx, Memory: memory, Partitions: len(s.partitions), Writers: runtime.GOMAXPROCS(0)})
	s.writer = s.sorted.Writer()
	return s
}

// add counts changes, and unless countOnly keeps them.
func (s *spool) add(f *fold.Family, changes []store.Change, countOnly bool) error {
	for _, c := range changes {
		var flags byte
		if c.Version {
			flags = isVersion
		}
		if c.Delete {
			s.deletes, flags = s.deletes+1, flags|isDelete
		} else {
			s.puts++
		}
		if countOnly {
			continue
		}
		s.key = append(append(append(append(s.key[:0], c.Row...), 0), c.Qualifier...), 0)
		s.key = binary.BigEndian.AppendUint64(s.key, ^uint64(c.Timestamp))
		s.value = append(binary.BigEndian.AppendUint16(append(s.value[:0], flags), uint16(len(c.Row))), c.Value...)
		if err := s.writer.AddTo(s.partitions[[2]string{f.Members[0].Table.Name, f.Name}], s.key, s.value); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) seal() error { return s.writer.Close() }

func (s *spool) close() error { return s.sorted.Close() }

// read is a store.Changes, once the spool is sealed.
func (s *spool) read(table, family string, keys store.KeyRange) iter.Seq2[store.Change, error] {
	return func(yield func(store.Change, error) bool) {
		records := s.sorted.Read(s.partitions[[2]string{table, family}], keys.Start, keys.Stop)
		defer records.Close()
		for records.Next() {
			key, value := records.Key(), records.Value()
			rowEnd, timeAt := int(binary.BigEndian.Uint16(value[1:])), len(key)-8
			c := store.Change{Delete: value[0]&isDelete != 0, Version: value[0]&isVersion != 0}
			c.Row, c.Qualifier, c.Timestamp, c.Value = key[:rowEnd], key[rowEnd+1:timeAt-1], int64(^binary.BigEndian.Uint64(key[timeAt:])), value[3:]
			if !yield(c, nil) {
				return
			}
		}
		if err := records.Err(); err != nil {
			yield(store.Change{}, err)
		}
	}
}
