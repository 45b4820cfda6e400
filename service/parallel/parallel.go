// Package parallel makes many calls to a cluster at once, and lets those who want the same one share it.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// limit bounds one request's concurrent calls to a cluster.
const limit = 32

// Each calls fn for each element and returns the error of the earliest that failed, so that the same request
// always meets the same error.
func Each[T any](elements []T, fn func(i int, element T) error) error {
	if len(elements) == 1 {
		return fn(0, elements[0])
	}
	errs := make([]error, len(elements))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(limit)
	for i, element := range elements {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			errs[i] = fn(i, element)
			return errs[i]
		})
	}
	_ = group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
