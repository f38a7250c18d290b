package rowfold

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/rowfold/rowfold/internal/progress"
)

// MaxWorkers is the most workers that a job takes.
const MaxWorkers = 256

// Values for Resources.Retries.
const (
	DefaultRetries = 5
	NoRetries      = -1
)

// Progress is how far a job has come in its present phase, such as extract or verify.
type Progress = progress.State

// Resources bound a job that reads a whole database, and let a caller watch it. The zero value has the defaults.
type Resources struct {
	// Workers is the number of tasks that run at once, each with one connection to the source.
	// The default is the number of processors, up to 8.
	Workers int
	// Memory is the most bytes to use; what needs more is sorted in the temporary folder. The default is DefaultMemory.
	Memory int64
	// Retries is how often to start again after the source was lost, with pauses that double from a
	// second. The default is DefaultRetries, and NoRetries turns them off.
	Retries int
	// Progress is called ten times a second, from one goroutine.
	Progress func(Progress)
}

// DefaultWorkers returns the default of Resources.Workers.
func DefaultWorkers() int { return min(runtime.GOMAXPROCS(0), 8) }

func (r *Resources) settle() error {
	r.Workers, r.Memory = cmp.Or(r.Workers, DefaultWorkers()), cmp.Or(r.Memory, DefaultMemory)
	r.Retries = cmp.Or(r.Retries, DefaultRetries)
	if r.Workers < 1 || r.Workers > MaxWorkers {
		return fmt.Errorf("the number of workers is from 1 to %d, not %d", MaxWorkers, r.Workers)
	}
	return nil
}

// stopwatch holds the start of the present phase.
type stopwatch time.Time

// lap ends the present phase, and adds its time to seconds.
func (s *stopwatch) lap(seconds *float64) {
	now := time.Now()
	*seconds += now.Sub(time.Time(*s)).Seconds()
	*s = stopwatch(now)
}
