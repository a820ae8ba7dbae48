// Package must is for calls that fail only by a mistake in a test or its scenario.
package must

// Get returns the value, and panics on an error.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
