package embedded

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/store"
)

func (f *folder) locate(table string, file store.File) string {
	return f.path(table, file.Family, file.Name)
}

// checkpointRun returns the run that wrote a checkpoint, or "" if the name is not that of one.
func checkpointRun(name string) string {
	run, _, _ := strings.Cut(strings.TrimPrefix(name, claimPrefix), ".")
	if !isRun(run) || !strings.HasSuffix(name, store.CheckpointSuffix) {
		return ""
	}
	return run
}

func (s *stage) Checkpoint(c store.Checkpoint) error {
	name := s.path(fmt.Sprintf("%s%s.%d", claimPrefix, s.run, s.checkpoints.Add(1)))
	s.inBackground(func(name string) error { return c.Write(s.files, name, s.locate) }, name)
	return nil
}

func (s *stage) Inherited() []store.Checkpoint { return s.inherited }

// inherit takes over the finished ranges of killed runs, and clears the rest of what they have left.
func (s *stage) inherit() error {
	found, err := store.ReadCheckpoints(s.files, s.dir, s.locate)
	if err != nil {
		return err
	}
	var kept []string
	for name, c := range found {
		s.inherited, kept = append(s.inherited, c), append(kept, s.path(name))
		for _, f := range c.Files {
			kept = append(kept, s.locate(c.Table, f))
		}
	}
	return s.clear(everyRun, kept)
}

// owns reports whether a run is this one, or one whose files it has taken over.
func (s *stage) owns(run string) bool {
	return run == s.run || slices.ContainsFunc(s.inherited, func(c store.Checkpoint) bool {
		return slices.ContainsFunc(c.Files, func(f store.File) bool { return runOf(f.Name) == run })
	})
}

func everyRun(string) bool { return true }
