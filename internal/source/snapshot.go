package source

import (
	"context"
	"strconv"
)

// Sessions is a Snapshot made of a list of sessions.
type Sessions[S interface {
	Session
	Close() error
}] struct {
	Open    []S
	Remarks []string
	// Check, if set, tells at Release whether the sessions saw one state.
	Check func(context.Context) error
}

// Sessions implements Snapshot.
func (s *Sessions[S]) Sessions() []Session {
	sessions := make([]Session, len(s.Open))
	for i, session := range s.Open {
		sessions[i] = session
	}
	return sessions
}

// Notes implements Snapshot.
func (s *Sessions[S]) Notes() []string { return s.Remarks }

// Release implements Snapshot.
func (s *Sessions[S]) Release(ctx context.Context) (err error) {
	if s.Check != nil {
		err, s.Check = s.Check(ctx), nil
	}
	s.Keep(0)
	return err
}

// Keep closes all sessions but the first n.
func (s *Sessions[S]) Keep(n int) {
	for _, session := range s.Open[n:] {
		_ = session.Close() // it has written nothing
	}
	s.Open = s.Open[:n]
}

// Fewer keeps n of the sessions, and notes why there are no more.
func (s *Sessions[S]) Fewer(n int, why string) {
	s.Keep(n)
	connections := "one connection"
	if n > 1 {
		connections = strconv.Itoa(n) + " connections"
	}
	s.Remarks = append(s.Remarks, "reading on "+connections+": "+why)
}

// Fill opens sessions until there are n. Only the first must succeed.
func (s *Sessions[S]) Fill(ctx context.Context, n int, open func(context.Context) (S, error)) error {
	for len(s.Open) < max(n, 1) {
		session, err := open(ctx)
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil && len(s.Open) == 0 {
			return Interrupted(err) // the catalogue could be read a moment ago
		}
		if err != nil {
			s.Fewer(len(s.Open), "no other could be opened ("+err.Error()+")")
			break
		}
		s.Open = append(s.Open, session)
	}
	return nil
}
