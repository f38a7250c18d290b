// Package progress counts the rows that a job has done, for whoever watches it.
package progress

import (
	"sync"
	"sync/atomic"
	"time"
)

// State is how far a job has come.
type State struct {
	Phase   string // such as "extract"
	Rows    int64  // done in this phase
	Total   int64  // expected in this phase, or 0; an estimate
	Elapsed time.Duration
	Paused  string // why the job is waiting, if it is
}

// Meter is safe for concurrent use. A nil Meter counts nothing.
type Meter struct {
	rows atomic.Int64

	mu      sync.Mutex
	phase   string
	paused  string
	total   int64
	started time.Time
}

// Watch returns a Meter that reports to observe ten times a second, until stop is called.
func Watch(observe func(State)) (m *Meter, stop func()) {
	if observe == nil {
		return nil, func() {}
	}
	m = &Meter{started: time.Now()}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				observe(m.state())
			}
		}
	})
	return m, func() {
		close(done)
		watcher.Wait()
	}
}

// Begin starts a phase.
func (m *Meter) Begin(phase string, total int64) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.phase, m.total, m.started = phase, total, time.Now()
	m.rows.Store(0)
}

// Pause says why the job is waiting, or with "" that it goes on.
func (m *Meter) Pause(reason string) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.paused = reason
}

// Add counts rows as done.
func (m *Meter) Add(rows int) {
	if m != nil {
		m.rows.Add(int64(rows))
	}
}

func (m *Meter) state() State {
	m.mu.Lock()
	defer m.mu.Unlock()
	return State{Phase: m.phase, Rows: m.rows.Load(), Total: m.total, Elapsed: time.Since(m.started), Paused: m.paused}
}
