package shuffle

// cursor is a sorted series of records. next returns nil after the last one.
type cursor interface {
	next() (record []byte, err error)
}

// head is a cursor with its current record.
type head struct {
	key, value []byte
	cursor     cursor
}

// Iterator reads records in the order of their keys. It serves one goroutine.
type Iterator struct {
	s    *Shuffle
	heap []*head // the least key is first
	stop []byte

	calls    int // of Next
	previous []byte
	err      error
}

// Read returns the records of a partition with keys from start up to but not including stop. A nil end is open.
func (s *Shuffle) Read(partition int, start, stop []byte) *Iterator {
	if err := s.seal(); err != nil {
		return &Iterator{err: err}
	}
	return s.iterate(s.resident, s.files, partition, start, stop)
}

func (s *Shuffle) iterate(resident []*memoryRun, files []*fileRun, partition int, start, stop []byte) *Iterator {
	it := &Iterator{s: s, stop: stop}
	add := func(c cursor) {
		h := &head{cursor: c}
		for it.advance(h) {
			if start == nil || s.compare(h.key, start) >= 0 {
				it.heap = append(it.heap, h)
				return
			}
		}
	}
	for _, run := range resident {
		add(run.cursor(partition, start, s.compare))
	}
	for _, run := range files {
		add(run.cursor(s, partition, start))
	}
	for i := len(it.heap)/2 - 1; i >= 0; i-- {
		it.sink(i)
	}
	return it
}

// Next moves to the next record. It returns false after the last one, and after an error.
func (it *Iterator) Next() bool {
	if len(it.heap) == 0 {
		return false
	}
	if it.calls++; it.calls > 1 {
		top := it.heap[0]
		it.previous = append(it.previous[:0], top.key...)
		if !it.advance(top) {
			last := len(it.heap) - 1
			it.heap[0], it.heap = it.heap[last], it.heap[:last]
		}
		if len(it.heap) > 1 {
			it.sink(0)
		}
	}
	if it.err != nil || len(it.heap) == 0 || it.stop != nil && it.s.compare(it.heap[0].key, it.stop) >= 0 {
		it.heap = nil
		return false
	}
	return true
}

func (it *Iterator) advance(h *head) bool {
	record, err := h.cursor.next()
	if err != nil {
		it.err = err
	}
	if record == nil {
		return false
	}
	h.key, h.value = splitRecord(record)
	return true
}

// sink moves the head at i down to its place in the heap.
func (it *Iterator) sink(i int) {
	heap, compare, h := it.heap, it.s.compare, it.heap[i]
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && compare(heap[child+1].key, heap[child].key) < 0 {
			child++
		}
		if compare(h.key, heap[child].key) <= 0 {
			break
		}
		heap[i], heap[child], i = heap[child], h, child
	}
}

// Key returns the record's key. It must not be changed, and is valid until the next call of Next.
func (it *Iterator) Key() []byte { return it.heap[0].key }

// Value returns the record's value, on the same terms as Key.
func (it *Iterator) Value() []byte { return it.heap[0].value }

// NewGroup reports whether the record is the first that this iterator has read of its group.
func (it *Iterator) NewGroup() bool {
	if it.calls == 1 {
		return true
	}
	if group := it.s.opts.Group; group != nil {
		return !group(it.previous, it.Key())
	}
	return it.s.compare(it.previous, it.Key()) != 0
}

// Err returns the error that ended the iteration, if any.
func (it *Iterator) Err() error { return it.err }

// Close frees the iterator's buffers and returns Err.
func (it *Iterator) Close() error {
	it.heap, it.previous = nil, nil
	return it.err
}
