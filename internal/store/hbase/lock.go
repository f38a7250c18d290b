package hbase

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	heartbeat = 500 * time.Millisecond
	// silence is how long a lock must stand unchanged for its owner to be taken for dead. An owner
	// that was only slow finds out before it next loads, commits or removes anything.
	silence = 5 * time.Second
)

var errLockLost = errors.New("another run of rowfold has taken over the namespace")

// lock is the sole right to change a namespace. Its owner keeps raising the state's revision.
type lock struct {
	catalog catalog
	owner   string
	stop    context.CancelFunc // ends the heartbeat
	mu      sync.Mutex         // one update at a time
	renewed atomic.Int64       // by the wall clock, which goes on while the machine sleeps
}

// lock takes the lock, from a dead owner if need be.
func (s *Store) lock(ctx context.Context, run string) (*lock, error) {
	now, err := s.catalog.state(ctx)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); now.Owner != "" && time.Since(start) < silence; {
		time.Sleep(heartbeat / 2)
		before := now.Revision
		if now, err = s.catalog.state(ctx); err != nil {
			return nil, err
		}
		if now.Owner != "" && now.Revision != before {
			return nil, fmt.Errorf("%s is being loaded by %s; wait for it or stop it", s.address, now.Owner)
		}
	}
	host, _ := os.Hostname()
	now.Owner = fmt.Sprintf("run %s, process %d on %s", run, os.Getpid(), host)
	if won, err := s.catalog.write(ctx, now); err != nil {
		return nil, err
	} else if !won {
		return nil, fmt.Errorf("%s is being loaded by another run of rowfold; wait for it or stop it", s.address)
	}
	beating, stop := context.WithCancel(s.life)
	l := &lock{catalog: s.catalog, owner: now.Owner, stop: stop}
	go l.beat(beating)
	return l, nil
}

func (l *lock) beat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
		}
		if _, err := l.check(ctx); errors.Is(err, errLockLost) {
			return
		}
	}
}

// check returns the state, and makes sure that the lock is still ours and no earlier update is yet to arrive.
func (l *lock) check(ctx context.Context) (state, error) {
	return l.update(ctx, func(*state) {})
}

// confirm is check for steps that are many: it asks only if the lock was not renewed just now.
func (l *lock) confirm(ctx context.Context) error {
	if time.Since(time.Unix(0, l.renewed.Load())).Abs() < silence/2 {
		return nil
	}
	_, err := l.check(ctx)
	return err
}

// update changes the state if the lock is still ours, and returns the new state.
func (l *lock) update(ctx context.Context, change func(*state)) (state, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		now, err := l.catalog.state(ctx)
		if err != nil {
			return now, err
		}
		if now.Owner != l.owner {
			return now, errLockLost
		}
		change(&now)
		sent := time.Now()
		if done, err := l.catalog.write(ctx, now); err != nil {
			return now, err
		} else if done {
			l.renewed.Store(sent.UnixNano())
			return now, nil
		}
	}
}

func (l *lock) release(ctx context.Context) error {
	defer l.stop()
	_, err := l.update(ctx, func(now *state) { now.Owner = "" })
	return err
}
