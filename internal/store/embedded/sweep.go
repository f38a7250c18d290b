package embedded

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/store"
)

// leftovers is what may go from a store's folder: files, and folders if they are then empty.
type leftovers struct{ files, dirs []string }

// clear removes the files of some runs, except those that are kept or committed.
func (s *stage) clear(ofRun func(run string) bool, kept []string) error {
	committed := new(store.Manifest)
	if data, err := s.readManifest(); err == nil {
		if committed, err = store.DecodeManifest(data); err != nil {
			// Which files a damaged or newer store needs is unknown, so they stay until it is replaced.
			committed, ofRun = new(store.Manifest), func(run string) bool { return run == s.run }
		}
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	found, err := s.unlisted(committed, ofRun)
	if err != nil {
		return err
	}
	slices.Sort(kept)
	found.files = slices.DeleteFunc(found.files, func(name string) bool {
		_, keep := slices.BinarySearch(kept, name)
		return keep
	})
	return s.remove(found)
}

// listed returns a manifest's files by their paths.
func (f *folder) listed(m *store.Manifest) map[string]store.File {
	files := map[string]store.File{}
	for _, t := range m.Tables {
		for _, r := range t.Ranges {
			for _, file := range r.Files {
				files[f.locate(t.Name, file)] = file
			}
		}
	}
	return files
}

// unlisted finds the files of some runs that m does not list. It passes over any that rowfold did not name.
func (f *folder) unlisted(m *store.Manifest, ofRun func(run string) bool) (found leftovers, err error) {
	// Paths are compared in lower case, for file systems where two spellings are one folder.
	needed, neededDirs := map[string]bool{}, map[string]bool{}
	for name := range f.listed(m) {
		needed[strings.ToLower(name)], neededDirs[path.Dir(name)], neededDirs[path.Dir(path.Dir(name))] = true, true, true
	}
	const familyDepth = 2
	var walk func(dir string, depth int) error
	walk = func(dir string, depth int) error {
		entries, err := f.files.List(dir)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if entry.IsDir() && depth < familyDepth {
				err = errors.Join(err, walk(name, depth+1))
				if !neededDirs[name] {
					found.dirs = append(found.dirs, name)
				}
			} else if run := runOf(entry.Name()); depth == familyDepth && run != "" && ofRun(run) && !needed[strings.ToLower(name)] {
				found.files = append(found.files, name)
			} else if run := checkpointRun(entry.Name()); depth == 0 && run != "" && ofRun(run) {
				found.files = append(found.files, name)
			}
		}
		return err
	}
	err = walk(f.dir, 0)
	return found, err
}

func (f *folder) remove(l leftovers) error {
	for _, name := range l.files {
		if err := f.files.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, dir := range l.dirs {
		_ = f.files.Remove(dir) // fails if it holds anything
	}
	return nil
}
