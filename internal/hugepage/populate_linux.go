package hugepage

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Populate takes the page faults of a large buffer ahead of its writer, who may be at work on it meanwhile.
func Populate(buffer []byte) {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(buffer))) % uintptr(os.Getpagesize()))
	if skip < len(buffer) {
		_ = unix.Madvise(buffer[skip:], unix.MADV_POPULATE_WRITE) // before Linux 5.14, the writer takes them itself
	}
}
