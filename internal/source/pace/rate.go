package pace

import (
	"sync"
	"time"

	"github.com/rowfold/rowfold/internal/row"
)

// Rate is a limit for each second. A field that is 0 limits nothing.
type Rate struct{ Rows, Bytes int64 }

// limiter spreads the batches of all sessions over time.
type limiter struct {
	Rate
	mu  sync.Mutex
	due time.Time // when all batches so far are paid for
}

// charge returns how long to wait before a batch is used.
func (l *limiter) charge(b *row.Batch, now time.Time) time.Duration {
	const credit = 250 * time.Millisecond // that a slow moment can leave
	var seconds float64
	if l.Rows > 0 {
		seconds = float64(b.Len()) / float64(l.Rows)
	}
	if l.Bytes > 0 {
		seconds = max(seconds, float64(len(b.Data))/float64(l.Bytes))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.due.IsZero() {
		l.due = now
	} else if now.Sub(l.due) > credit {
		l.due = now.Add(-credit)
	}
	l.due = l.due.Add(time.Duration(seconds * float64(time.Second)))
	return l.due.Sub(now)
}
