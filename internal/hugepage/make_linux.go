package hugepage

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Make returns a zeroed table that will be touched at random. Huge pages spare most of its page faults and TLB misses.
func Make[T any](n int) []T {
	const huge = 2 << 20
	table := make([]T, n)
	if n > 0 {
		raw := unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), n*int(unsafe.Sizeof(table[0])))
		if skip := int(-uintptr(unsafe.Pointer(&raw[0])) % huge); len(raw) >= skip+huge {
			_ = unix.Madvise(raw[skip:], unix.MADV_HUGEPAGE) // only advice
		}
	}
	return table
}
