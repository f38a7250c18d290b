// Package machine tells how much memory and disk this process can have.
package machine

import (
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Memory returns the bytes of the machine's memory, or the limit of the process's control group if that is
// lower. Where Linux's files do not tell, it returns the largest number.
var Memory = sync.OnceValue(func() int64 { return memory(os.DirFS("/")) })

func memory(root fs.FS) int64 {
	read := func(name string) string {
		data, _ := fs.ReadFile(root, name) // a missing file sets no limit
		return string(data)
	}
	least := int64(math.MaxInt64)
	lower := func(text string, unit int64) {
		if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil && n > 0 {
			least = min(least, n*unit)
		}
	}
	_, total, _ := strings.Cut(read("proc/meminfo"), "MemTotal:")
	total, _, _ = strings.Cut(total, "kB")
	lower(total, 1024)
	for line := range strings.Lines(read("proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		file, limits := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controllers]
		// Any group above may have the limit, and a container sees its own as the top one.
		for ; limits; group = path.Dir(group) {
			lower(read(path.Join("sys/fs/cgroup", controllers, group, file)), 1)
			limits = group != path.Dir(group)
		}
	}
	return least
}

// FreeDisk returns the bytes that can be written in a folder, or the largest number if that is unknown.
func FreeDisk(dir string) int64 {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Clean(dir), &disk); err != nil || disk.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(min(float64(disk.Bavail)*float64(disk.Bsize), 1<<62))
}
