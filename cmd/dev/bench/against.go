package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// rounds is how often two builds take turns. A shared machine's speed drifts by more than most changes do, so figures
// from separate runs cannot show one.
const rounds = 21

// anew starts a binary with a database of its own, so that neither build bears what earlier rows have stored.
func (b *bench) anew(ctx context.Context, binary string) (_ *bench, err error) {
	fresh := *b
	fresh.binary = binary
	if fresh.dir, err = os.MkdirTemp(b.dir, "against-"); err != nil {
		return nil, err
	}
	if fresh.database, err = b.box.NewDatabase(ctx); err != nil {
		return nil, err
	}
	fresh.server, err = fresh.startServer(ctx)
	return &fresh, err
}

// againstOtherBuild measures previews of this build and of -against by turns, on the same cluster.
func (b *bench) againstOtherBuild(ctx context.Context) error {
	this, err := b.anew(ctx, b.binary)
	if err != nil {
		return err
	}
	defer this.server.stop()
	other, err := b.anew(ctx, b.against)
	if err != nil {
		return err
	}
	defer other.server.stop()

	oneAtATime := func(target deletion.Target) func(*bench) (time.Duration, error) {
		return func(of *bench) (time.Duration, error) {
			return median(b.n(100), func() (time.Duration, error) { return of.server.preview(ctx, target, b.appSize()) })
		}
	}
	for _, c := range []struct {
		work string
		time func(*bench) (time.Duration, error)
	}{
		{b.previewWork(1000), oneAtATime(appIn(appNamespace))},
		{b.previewWork(10_000), oneAtATime(appIn(crowdedNamespace))},
		{"Preview of a cluster-scoped owner", oneAtATime(deletion.Target{Kind: "ClusterRole", Name: clusterOwner})},
		{fmt.Sprintf("Each preview of %d callers at once", workers), func(of *bench) (time.Duration, error) {
			rate, err := of.previewRate(ctx, b.n(10*workers))
			return time.Duration(float64(time.Second) / rate), err
		}},
	} {
		var ours, theirs []time.Duration
		for range rounds {
			own, ownErr := c.time(this)
			their, theirErr := c.time(other)
			if err := cmp.Or(ownErr, theirErr); err != nil {
				return err
			}
			ours, theirs = append(ours, own), append(theirs, their)
		}
		own, their := middle(ours), middle(theirs)
		b.report(line{work: c.work + ", by turns", cascade: took(own), ratios: []string{within(own, their, "the other build's "+took(their))}})
	}
	return nil
}
