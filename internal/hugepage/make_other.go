//go:build !linux

package hugepage

// Make returns a zeroed table that will be touched at random.
func Make[T any](n int) []T { return make([]T, n) }
