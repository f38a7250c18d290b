package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/fsys"
)

// CheckpointSuffix ends the name of a checkpoint's file.
const CheckpointSuffix = ".checkpoint"

// Checkpoint records a range whose files are durable, so that the run after a crash need not write them again.
type Checkpoint struct {
	Table string `json:"table"`
	// Layout tells apart the ways in which the same rows can be laid out and compressed.
	Layout string   `json:"layout"`
	Keys   KeyRange `json:"keys"`
	Files  []File   `json:"files"`
}

// Locator returns the path of a staged file.
type Locator func(table string, f File) string

// Write makes the checkpoint's files durable, and then stores it in a new file.
func (c Checkpoint) Write(files fsys.FS, name string, locate Locator) error {
	for _, f := range c.Files {
		if err := files.SyncFile(locate(c.Table, f)); err != nil {
			return err
		}
	}
	data, err := seal("checkpoint", c)
	if err != nil {
		return err
	}
	file, err := files.Create(name + CheckpointSuffix)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// ReadCheckpoints returns the checkpoints in a folder by the names of their files. It passes over any
// that is torn, is in another format, or has lost one of its files: that range is just built again.
func ReadCheckpoints(files fsys.FS, dir string, locate Locator) (map[string]Checkpoint, error) {
	entries, err := files.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	found := map[string]Checkpoint{}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), CheckpointSuffix) {
			continue
		}
		var c Checkpoint
		data, _ := fsys.ReadFile(files, path.Join(dir, entry.Name())) // what cannot be read fails its checksum
		body, version, sound := unseal("checkpoint", data)
		if !sound || version != formatVersion || json.Unmarshal(body, &c) != nil {
			continue
		}
		if !slices.ContainsFunc(c.Files, func(f File) bool {
			info, err := files.Stat(locate(c.Table, f))
			return CheckNames(c.Table, f.Family, f.Name) != nil || err != nil || info.Size() != f.Bytes
		}) {
			found[entry.Name()] = c
		}
	}
	return found, err
}
