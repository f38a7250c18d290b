package pace

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
)

func TestRateCountsTheTimeOfOtherWork(t *testing.T) {
	batch := &row.Batch{Data: make([]byte, 1000), Ends: make([]int, 10)}
	for _, rate := range []Rate{{Rows: 100}, {Bytes: 10_000}, {Rows: 100, Bytes: 1 << 20}} {
		l, start := limiter{Rate: rate}, time.Now()
		now := start
		for i := range 100 {
			now = now.Add(max(l.charge(batch, now), 0) + time.Duration(i%4)*40*time.Millisecond)
		}
		if took := now.Sub(start); took < 10*time.Second || took > 10200*time.Millisecond {
			t.Errorf("at %+v, ten seconds' rows took %v", rate, took)
		}
	}
}

// steady is a load that never changes.
type steady struct {
	source.Snapshot
	load source.Load
}

func (s steady) Load(context.Context) (source.Load, error) { return s.load, nil }
func (steady) InTheWay(context.Context) (bool, error)      { return false, nil }
func (steady) Sessions() []source.Session                  { return nil }
func (steady) Notes() []string                             { return nil }

func TestLagThatNeverEndsSlowsReadingButDoesNotStopIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := Options{Server: steady{}, Replicas: []source.Server{steady{load: source.Load{Lag: time.Hour}}}, Most: source.Load{Lag: time.Minute}}
		s, start := Snapshot(t.Context(), steady{}, o).(*snapshot), time.Now()
		for range 600 { // a minute of reading
			if err := s.wait(t.Context(), 100*time.Millisecond); err != nil {
				t.Fatal(err)
			}
		}
		s.stop()
		if took, notes := time.Since(start), s.Notes(); took < 3*time.Minute || took > 5*time.Minute || !strings.Contains(notes[0], "1h0m0s behind") {
			t.Errorf("it took %v, with the notes %q", took, notes)
		}
	})
}
