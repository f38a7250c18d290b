package machine

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestMemory(t *testing.T) {
	const info, groups = "proc/meminfo", "proc/self/cgroup"
	for want, files := range map[int64]map[string]string{
		math.MaxInt64: {},
		4096:          {info: "MemTotal:  4 kB\nMemFree: 1 kB\n", groups: "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		300:           {info: "MemTotal:  4 kB\n", groups: "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "300\n", "sys/fs/cgroup/a/b/memory.max": "900\n"},
		200:           {groups: "5:cpu:/x\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "200\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := memory(root); got != want {
			t.Errorf("%q gives %d, not %d", files, got, want)
		}
	}
}
