//go:build !linux

package hugepage

// Populate takes the page faults of a large buffer ahead of its writer, where the system can.
func Populate([]byte) {}
