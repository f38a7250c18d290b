package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rowfold/rowfold"
)

// resourceFlags are the flags of the commands that read a whole database.
type resourceFlags struct{ *rowfold.Resources }

func addResourceFlags(cmd *cobra.Command, r *rowfold.Resources) resourceFlags {
	r.Memory = rowfold.DefaultMemory
	cmd.Flags().IntVarP(&r.Workers, "workers", "m", rowfold.DefaultWorkers(), "`N` tasks at once, each with one connection to the source")
	memoryFlag(cmd, &r.Memory)
	cmd.Flags().IntVar(&r.Retries, "retries", rowfold.DefaultRetries, "start again up to `N` times after a lost or stalled connection")
	return resourceFlags{r}
}

// start checks the flags, bounds the process's memory, and has the job's progress shown on standard error.
func (r resourceFlags) start(cmd *cobra.Command) (*display, error) {
	if r.Workers < 1 || r.Workers > rowfold.MaxWorkers {
		return nil, wrongCall("-m takes from 1 to %d workers, not %d", rowfold.MaxWorkers, r.Workers)
	}
	if r.Retries == 0 {
		r.Retries = rowfold.NoRetries
	}
	holdMemory(r.Memory)
	d := &display{w: cmd.ErrOrStderr(), logged: time.Now()}
	if file, ok := d.w.(*os.File); ok {
		d.terminal = term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	}
	r.Progress = d.show
	return d, nil
}

// display shows progress: in one line that is redrawn on a terminal, and in a line a minute elsewhere.
type display struct {
	w        io.Writer
	terminal bool

	mu     sync.Mutex
	drawn  bool
	logged time.Time
}

const eraseLine = "\r\x1b[K"

func (d *display) show(p rowfold.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case p.Phase == "":
	case d.terminal:
		fmt.Fprint(d.w, eraseLine, progressLine(p))
		d.drawn = true
	case time.Since(d.logged) >= time.Minute:
		fmt.Fprintln(d.w, progressLine(p))
		d.logged = time.Now()
	}
}

// clear erases the line, so that other output can follow.
func (d *display) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.drawn {
		fmt.Fprint(d.w, eraseLine)
		d.drawn = false
	}
}

func progressLine(p rowfold.Progress) string {
	if p.Rows == 0 {
		return fmt.Sprintf("%s  %v", p.Phase, p.Elapsed.Round(time.Second))
	}
	rate := float64(p.Rows) / p.Elapsed.Seconds()
	line := fmt.Sprintf("%s  %s  %s rows/s", p.Phase, count(p.Rows, "row"), humanize.Comma(int64(rate)))
	if p.Total > p.Rows { // the total is an estimate, and may be passed
		left := time.Duration(float64(p.Total-p.Rows)/rate+1) * time.Second
		line += fmt.Sprintf("  %d%%  %v left", 100*p.Rows/p.Total, left)
	}
	return line
}
