package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// workers is the number of requests at once at which the API server is fastest.
const workers = 32

// trial does some work once, and returns the time of the part that counts.
type trial func() (time.Duration, error)

func timed(work func() error) trial {
	return func() (time.Duration, error) {
		start := time.Now()
		err := work()
		return time.Since(start), err
	}
}

func median(runs int, try trial) (time.Duration, error) {
	times := make([]time.Duration, runs)
	for i := range times {
		var err error
		if times[i], err = try(); err != nil {
			return 0, err
		}
	}
	return middle(times), nil
}

// middle sorts the times, and returns their median.
func middle(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

// throughput does the work n times, by so many at once, and returns the rate a second.
func throughput(ctx context.Context, n, atOnce int, work func(context.Context, int) error) (float64, error) {
	start := time.Now()
	err := each(ctx, n, atOnce, work)
	return float64(n) / time.Since(start).Seconds(), err
}

func inParallel(ctx context.Context, n int, work func(context.Context, int) error) error {
	return each(ctx, n, workers, work)
}

func each(ctx context.Context, n, atOnce int, work func(context.Context, int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return work(running, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
