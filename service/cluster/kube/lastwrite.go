package kube

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

// replayLife is the shortest watch that gets a bookmark: the server sends one about two seconds before the end.
const replayLife = 3 * time.Second

// LastWrite returns a version of a kind past which no write was acknowledged before asked. Known is one that a watch
// has reached, and is the answer if nothing has been written since.
//
// Silence on a watch proves nothing. So a list of one object gives the present version, and a second watch replays from
// known until an event or a bookmark has reached that. It fails where the API server's cache does not learn of other
// kinds' progress, as with etcd before 3.4.31 and 3.5.13.
func (c *Client) LastWrite(ctx context.Context, r *plan.Resource, fieldSelector, known string, asked time.Time) (string, error) {
	if r.Aggregated {
		return "", errors.New("an extension server's versions follow no rule")
	}
	return c.replays.Do(ctx, replay{r, fieldSelector}, asked, func(ctx context.Context, begin func()) (string, error) {
		begin()
		at := Place{Resource: r}
		list, err := c.Send(ctx, at, c.listOne(at))
		if err != nil {
			return "", err
		}
		header, err := meta.ListAccessor(list)
		if err != nil {
			return "", err
		}
		return c.replay(ctx, replay{r, fieldSelector}, known, header.GetResourceVersion())
	})
}

// replay is what the askers of LastWrite share.
type replay struct {
	resource      *plan.Resource
	fieldSelector string
}

func (c *Client) replay(ctx context.Context, of replay, last, present string) (string, error) {
	switch order, err := resourceversion.CompareResourceVersion(last, present); {
	case err != nil || order == 0:
		return last, err
	case order > 0:
		return "", errors.New("the cluster's versions have gone back, as after a restore of etcd")
	}
	ctx, cancel := context.WithTimeout(ctx, replayLife)
	defer cancel()
	watcher, err := c.Watch(ctx, of.resource, reduce.Reading{FieldSelector: of.fieldSelector}, last, replayLife)
	if err != nil {
		return "", err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		header, err := meta.Accessor(event.Object)
		if err != nil || event.Type == watch.Error {
			break
		}
		order, err := resourceversion.CompareResourceVersion(header.GetResourceVersion(), present)
		if event.Type != watch.Bookmark && order <= 0 {
			last = header.GetResourceVersion()
		}
		if err != nil || order >= 0 {
			return last, err
		}
	}
	return "", errors.New("the replay ended before it reached the present version")
}
