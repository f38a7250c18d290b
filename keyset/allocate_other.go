//go:build !linux

package keyset

// allocate returns a zeroed table that will be touched at random.
func allocate[T any](n int) []T { return make([]T, n) }
