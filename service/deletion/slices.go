package deletion

// Each returns a new slice, never nil, of f applied to every element.
func Each[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, element := range in {
		out[i] = f(element)
	}
	return out
}

// Select returns a new slice, nil if it is empty, of the elements to keep.
func Select[T any](in []T, keep func(T) bool) (kept []T) {
	for _, element := range in {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}
