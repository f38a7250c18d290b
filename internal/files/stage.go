package files

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/store"
)

// A run works in a hidden folder beside the target, which holds these.
const (
	claimName = "claim" // held for as long as the run lives
	newName   = "new"
	oldName   = "old" // the replaced target, between the two renames of a commit
)

// Stage is a Set in the making. Readers of the target do not see it until it is committed.
type Stage struct {
	*Set
	Options
	target, work string
	release      func()
}

// Options say how to write a Set.
type Options struct {
	Replace bool
	// Compression is none, snappy or gzip. The default is snappy within Parquet and Avro, and none for text.
	Compression string
	// AsText names columns, as TABLE.COLUMN, to store as text.
	AsText []string
}

// NewStage starts a Set for an address. It fails if anything is there, unless rowfold made that and
// is to replace it. The Stage must be aborted, even after its commit.
func NewStage(ctx context.Context, address string, o Options) (*Stage, error) {
	set, err := connect(ctx, address)
	if err != nil {
		return nil, err
	}
	s := &Stage{Set: set, Options: o, target: set.dir, release: func() {}}
	if err := s.claim(ctx); err != nil {
		return nil, errors.Join(err, s.Abort())
	}
	return s, nil
}

func (s *Stage) claim(ctx context.Context) (err error) {
	if s.isText() && s.Compression == "snappy" {
		return fmt.Errorf("%s can be written plain, or with --compression gzip", s.contents.Format)
	}
	if fsys.Address(s.fs, s.target) == s.target { // a local one
		if s.target, err = filepath.Abs(s.target); err != nil {
			return err
		}
		if resolved, err := filepath.EvalSymlinks(s.target); err == nil {
			s.target = resolved
		}
	}
	if _, err := s.survey(); err != nil {
		return err
	}
	above, prefix := path.Dir(s.target), "."+path.Base(s.target)+".rowfold-"
	work := path.Join(above, prefix+rand.Text()[:10])
	if err := s.fs.MkdirAll(work); err != nil {
		return fmt.Errorf("%s is staged in the folder above it: %w", s.address, err)
	}
	s.work, s.dir = work, path.Join(work, newName)
	if err := s.writeFile(path.Join(work, claimName), nil); err != nil {
		return err
	}
	release, err := s.fs.Hold(path.Join(work, claimName))
	if err != nil {
		return err
	}
	s.release = release
	entries, err := s.fs.List(above)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		other := path.Join(above, entry.Name())
		if other == work || len(other) != len(work) || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if held, err := s.fs.Held(ctx, path.Join(other, claimName)); err != nil {
			return err
		} else if held {
			return fmt.Errorf("another run of rowfold is writing to %s; wait for it to end", s.address)
		}
		if err := s.undo(other); err != nil {
			return err
		}
	}
	_, err = s.survey()
	return err
}

// survey refuses a target that must be left alone, and reports whether there is one to move away.
func (s *Stage) survey() (exists bool, err error) {
	info, err := s.fs.Stat(s.target)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	} else if !info.IsDir() {
		return false, fmt.Errorf("%w: %s is a file; choose another target", store.ErrExists, s.address)
	}
	entries, err := s.fs.List(s.target)
	if err != nil || len(entries) == 0 {
		return true, err
	}
	old, err := s.readManifest(s.target)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return true, fmt.Errorf("%w: %s has a %s that cannot be read; choose another target, or empty it", store.ErrExists, s.address, manifestName)
	}
	for _, entry := range entries {
		stray := entry.Name()
		if t := old.Table(stray); t != nil {
			if stray, err = s.strayPart(t); err != nil {
				return true, err
			}
		}
		if stray != "" && stray != manifestName {
			return true, fmt.Errorf("%w: %s has %s, which rowfold did not make; choose another target, or move that away", store.ErrExists, s.address, stray)
		}
	}
	if !s.Replace {
		return true, fmt.Errorf("%w: %s; add --replace to replace it", store.ErrExists, s.address)
	}
	return true, nil
}

// strayPart names a file in a table's folder that its manifest does not list, if there is one.
func (s *Stage) strayPart(t *store.Table) (string, error) {
	entries, err := s.fs.List(path.Join(s.target, t.Name))
	for _, entry := range entries {
		name := path.Join(t.Name, entry.Name())
		if !slices.ContainsFunc(t.Ranges, func(r store.Range) bool { return len(r.Files) > 0 && r.Files[0].Name == name }) {
			return name, nil
		}
	}
	return "", err
}

func (s *Stage) writeFile(name string, data []byte) error {
	w, err := s.fs.Create(name)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return errors.Join(err, w.Close())
}

// Commit makes the parts and their manifest durable, and puts them in the target's place.
func (s *Stage) Commit() error {
	text, err := json.MarshalIndent(s.contents, "", " ")
	if err != nil {
		return err
	}
	manifest := path.Join(s.dir, manifestName)
	if err := s.writeFile(manifest, append(text, '\n')); err != nil {
		return err
	}
	for _, t := range s.contents.Tables {
		for _, part := range parts(&t) {
			err = errors.Join(err, s.fs.SyncFile(path.Join(s.dir, part.Name)))
		}
		err = errors.Join(err, s.fs.SyncDir(path.Join(s.dir, t.Name)))
	}
	if err := errors.Join(err, s.fs.SyncFile(manifest), s.fs.SyncDir(s.dir)); err != nil {
		return err
	}
	exists, err := s.survey()
	if err == nil && exists {
		err = s.fs.Rename(s.target, path.Join(s.work, oldName))
	}
	if err == nil {
		err = s.fs.Rename(s.dir, s.target)
	}
	if err != nil {
		return err
	}
	return s.fs.SyncDir(path.Dir(s.target))
}

// undo removes a run's folder. If the run ended within its commit, it first puts the old target back.
func (s *Stage) undo(work string) error {
	if _, err := s.fs.Stat(s.target); errors.Is(err, fs.ErrNotExist) {
		if err := s.fs.Rename(path.Join(work, oldName), s.target); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	} else if err != nil {
		return err
	}
	return s.fs.RemoveAll(work)
}

// Abort removes all that is staged, or after Commit, what was replaced.
func (s *Stage) Abort() (err error) {
	if s.work != "" {
		err = s.undo(s.work)
	}
	s.release()
	return errors.Join(err, s.Close())
}
