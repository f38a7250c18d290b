package embedded

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"syscall"

	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/store"
)

// claim is one run's sole right to change a folder. A run writes its own claim file before it looks
// for others, so of two runs at least one sees the other. It commits by renaming that file, so a run
// that was taken for dead, and had its claim removed, can never commit.
type claim struct {
	*folder
	run     string
	file    fsys.Writer
	release func()
	made    []string // the folder and those above it, as far as rowfold made them
	evicted bool     // a dead run's claim, whose files only this one now marks as ours
}

func (f *folder) claim(ctx context.Context, replace bool) (*claim, error) {
	if _, err := f.survey(replace); err != nil {
		return nil, err
	}
	id := make([]byte, runDigits/2)
	rand.Read(id)
	c := &claim{folder: f, run: hex.EncodeToString(id), release: func() {}}
	if err := c.take(ctx, replace); err != nil {
		if c.evicted && !errors.Is(err, store.ErrExists) {
			return nil, errors.Join(err, c.leave())
		}
		return nil, errors.Join(err, c.drop())
	}
	f.held.Store(c)
	return c, nil
}

// survey refuses a folder that must be left alone, and returns the claims in it.
func (f *folder) survey(replace bool) (claims []string, err error) {
	entries, err := f.files.List(f.dir)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%w: %s is a file or lies under one; choose another target", store.ErrExists, f)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if isClaim(entry.Name()) {
			claims = append(claims, entry.Name())
		}
	}
	switch committed := slices.ContainsFunc(entries, func(e fs.FileInfo) bool { return e.Name() == manifestName }); {
	case committed && !replace:
		return nil, fmt.Errorf("%w: %s; add --replace to replace it", store.ErrExists, f)
	case !committed && len(claims) == 0 && len(entries) > 0:
		return nil, fmt.Errorf("%w: %s has files that rowfold did not make; choose another target, or empty it", store.ErrExists, f)
	}
	return claims, nil
}

func (c *claim) name() string { return c.path(claimName(c.run)) }

func (c *claim) take(ctx context.Context, replace bool) (err error) {
	for dir := c.dir; dir != path.Dir(dir); dir = path.Dir(dir) {
		if _, err := c.files.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		c.made = append(c.made, dir)
	}
	if err := c.files.MkdirAll(c.dir); err != nil {
		return err
	}
	if c.file, err = c.files.Create(c.name()); err != nil {
		return err
	}
	release, err := c.files.Hold(c.name())
	if err != nil {
		return err
	}
	c.release = release
	if err := c.evict(ctx, replace); err != nil {
		return err
	}
	// A run may have committed before it could be evicted.
	_, err = c.survey(replace)
	return err
}

// evict removes the claims of dead runs, and gives way to a live one.
func (c *claim) evict(ctx context.Context, replace bool) error {
	claims, err := c.survey(replace)
	if err != nil {
		return err
	}
	for _, name := range claims {
		if name == claimName(c.run) {
			continue
		}
		if held, err := c.files.Held(ctx, c.path(name)); err != nil {
			return err
		} else if held {
			return fmt.Errorf("another run of rowfold is writing to %s; wait for it to end", c.folder)
		}
		if err := c.files.RemoveAll(c.path(name)); err != nil {
			return err
		}
		if c.evicted = true; len(c.made) == 0 {
			c.made = []string{c.dir}
		}
	}
	return nil
}

// publish turns the claim into the manifest.
func (c *claim) publish(manifest []byte) error {
	_, err := c.file.Write(manifest)
	if err == nil {
		err = c.file.Sync()
	}
	if err := errors.Join(err, c.closeFile()); err != nil {
		return err
	}
	return c.files.Rename(c.name(), c.path(manifestName))
}

func (c *claim) closeFile() error {
	if c.file == nil {
		return nil
	}
	defer func() { c.file = nil }()
	return c.file.Close()
}

// leave lets go of the claim but keeps its file, which tells the next run that what is left is ours to clear.
func (c *claim) leave() error {
	c.release()
	return c.closeFile()
}

// drop removes the claim, and the folders made for it if they are empty.
func (c *claim) drop() error {
	defer c.release()
	_ = c.closeFile() // what it holds is not wanted
	err := c.files.Remove(c.name())
	for _, dir := range c.made {
		_ = c.files.Remove(dir) // fails if it holds anything
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
