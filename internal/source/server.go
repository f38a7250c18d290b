package source

import (
	"context"
	"time"
)

// Interrupted marks an error as ErrInterrupted, and keeps its words.
func Interrupted(err error) error { return interruption{err} }

type interruption struct{ error }

func (i interruption) Unwrap() []error { return []error{i.error, ErrInterrupted} }

// Server is a Database that others use too. Its methods may be called while its snapshot is being read.
type Server interface {
	// Load tells how hard pressed the server is, as far as the account can see.
	Load(ctx context.Context) (Load, error)
	// InTheWay reports whether a change of the schema can be seen to wait for the latest snapshot.
	InTheWay(ctx context.Context) (bool, error)
}

// Load is the state of a server.
type Load struct {
	Running int           // statements, without those of the latest snapshot
	Lag     time.Duration // of the server if it is a replica, or of its slowest replica
}

// Interruptible is a Session on a Server.
type Interruptible interface {
	// Interrupt ends the session from any goroutine. Its calls then fail with cause.
	Interrupt(cause error)
}
