package keys

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// source fills the blocks that take gives it and hands them to emit. take returns nil once the pipeline has stopped.
type source func(take func() *block, emit func(*block)) error

// pipeline runs prepare on many blocks at once, and then each stage, in its own goroutine, on one block after another
// in the source's order. It does not wait for a source that is stuck in a read when a stage fails or ctx ends.
func pipeline(ctx context.Context, from source, prepare func(*block), stages ...func(*block) error) error {
	depth := min(runtime.GOMAXPROCS(0), 8) + len(stages) + 2
	free, queue := make(chan *block, depth), make(chan *block, depth)
	for range depth {
		free <- new(block)
	}
	group, ctx := errgroup.WithContext(ctx)
	var sourceErr error
	go func(queue chan<- *block) {
		defer close(queue)
		take := func() *block {
			select {
			case b := <-free:
				return b
			case <-ctx.Done():
				return nil
			}
		}
		sourceErr = from(take, func(b *block) {
			b.prepared.Go(func() { prepare(b) })
			queue <- b
		})
	}(queue)

	for i, stage := range stages {
		in, out, last := queue, free, i == len(stages)-1
		if !last {
			out = make(chan *block, depth)
			queue = out
		}
		group.Go(func() error {
			for {
				select {
				case <-ctx.Done():
					return context.Cause(ctx)
				case b, more := <-in:
					if !more {
						if !last {
							close(out)
						}
						return context.Cause(ctx)
					}
					b.prepared.Wait()
					if err := stage(b); err != nil {
						return err
					}
					out <- b
				}
			}
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return sourceErr
}
