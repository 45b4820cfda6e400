package cluster

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// crowd is a namespace whose Secrets a live read treats as too many to list. Listing them is made as slow as that.
type crowd struct {
	rig
	ns string
	// mainWatch and replays hold back, in silence, what the index's watch of Secrets and the second watches bring.
	mainWatch, replays sync.RWMutex
	lists              atomic.Int64
}

const crowdSize = 200

func newCrowd(t *testing.T, currentEtcd bool) *crowd {
	env := sandboxtest.New(t, sandbox.Options{NoPostgres: true, CurrentEtcd: currentEtcd})
	c := &crowd{rig: rigWith(t, env, env.Config(), Options{ListUpTo: crowdSize - 1}), ns: env.Namespace(t)}
	c.wire.inject(func(req *http.Request) (*http.Response, error) {
		if !strings.HasSuffix(req.URL.Path, "/secrets") {
			return nil, nil
		}
		if isList(req) && strings.Contains(req.URL.Path, c.ns) {
			select {
			case <-req.Context().Done():
				return nil, req.Context().Err()
			case <-time.After(1500 * time.Millisecond):
				c.lists.Add(1)
			}
		}
		resp, err := c.wire.next.RoundTrip(req)
		if err == nil && isWatch(req) {
			hold := &c.mainWatch
			if req.URL.Query().Get("timeoutSeconds") == "3" {
				hold = &c.replays
			}
			resp.Body = lagging{resp.Body, hold}
		}
		return resp, err
	})
	return c
}

// family makes an owner and the Secret that it owns.
func (c *crowd) family(t *testing.T, name string) (owner, dependent *unstructured.Unstructured) {
	owner = c.env.ConfigMap(t, c.ns, name)
	return owner, c.env.Create(t, "v1", "Secret", c.ns, name, sandboxtest.OwnedBy(owner, false))
}

// sees reports whether a live read has the dependent in the version that was acknowledged.
func (c *crowd) sees(t *testing.T, owner, dependent *unstructured.Unstructured) (seen bool) {
	err := c.Read(t.Context(), deletion.Live, nil, func(v plan.View) error {
		seen = slices.ContainsFunc(v.Dependents(&plan.Object{Namespace: c.ns, UID: owner.GetUID()}), func(o *plan.Object) bool {
			return o.UID == dependent.GetUID() && o.ResourceVersion == dependent.GetResourceVersion() && maps.Equal(o.Labels, dependent.GetLabels())
		})
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return seen
}

func TestALiveReadMissesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	for name, currentEtcd := range map[string]bool{"the packaged etcd": false, "a current etcd": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCrowd(t, currentEtcd)
			var owners, dependents [crowdSize]*unstructured.Unstructured
			for i := range crowdSize {
				owners[i], dependents[i] = c.family(t, fmt.Sprint("family-", i))
			}
			c.watch(t)
			if currentEtcd {
				c.quietKindNeedsNoList(t, owners[0], dependents[0])
			}
			c.heldWatchesHideNothing(t)
			if fromIndex := c.rounds(t, owners[:], dependents[:]); currentEtcd && fromIndex == 0 {
				t.Error("every round was answered by a list, so the index was not put to the test")
			}
		})
	}
}

func (c *crowd) quietKindNeedsNoList(t *testing.T, owner, dependent *unstructured.Unstructured) {
	writes := 0
	sandboxtest.Eventually(t, "a live read from the index", func() bool {
		// Another kind moves the cluster's version on, so that only a bookmark can show the Secrets current.
		writes++
		c.env.ConfigMap(t, c.ns, fmt.Sprint("other-", writes))
		c.wire.take(anyRequest)
		if !c.sees(t, owner, dependent) {
			t.Fatal("it missed a dependent")
		}
		return len(c.wire.take(listOf("secrets"))) == 0
	})
}

func (c *crowd) heldWatchesHideNothing(t *testing.T) {
	c.mainWatch.Lock()
	defer c.mainWatch.Unlock()
	owner, dependent := c.family(t, "unheard")
	if !c.sees(t, owner, dependent) || c.indexed(dependent) != nil {
		t.Errorf("a new dependent was missed, or its watch was not held: the index has %v", c.indexed(dependent))
	}

	// A label changes no count, and now the second watch is silent too.
	c.replays.Lock()
	defer c.replays.Unlock()
	if !c.sees(t, owner, c.env.Patch(t, dependent, `{"metadata": {"labels": {"`+deletion.ProtectLabel+`": "true"}}}`)) {
		t.Error("a new label was missed")
	}
}

// rounds has each family write and read at once, ten times, while the index's watch stalls again and again.
func (c *crowd) rounds(t *testing.T, owners, dependents []*unstructured.Unstructured) (fromIndex int64) {
	ctx, stop := context.WithCancel(t.Context())
	var stalls, families sync.WaitGroup
	stalls.Go(func() {
		for random := rand.New(rand.NewPCG(1, 0)); ctx.Err() == nil; {
			c.mainWatch.Lock()
			time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
			c.mainWatch.Unlock()
			time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		}
	})
	var missed, listless atomic.Int64
	for i, owner := range owners {
		families.Go(func() {
			random := rand.New(rand.NewPCG(uint64(i), 1))
			for round := range 10 {
				time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond) // So that some write while a check is under way.
				if round%2 == 0 {
					dependents[i] = c.env.Create(t, "v1", "Secret", c.ns, fmt.Sprint(owner.GetName(), "-", round), sandboxtest.OwnedBy(owner, false))
				} else {
					dependents[i] = c.env.Patch(t, dependents[i], `{"metadata": {"labels": {"`+deletion.ProtectLabel+`": "true"}}}`)
				}
				lists := c.lists.Load()
				if !c.sees(t, owner, dependents[i]) {
					missed.Add(1)
				}
				if c.lists.Load() == lists {
					listless.Add(1)
				}
			}
		})
	}
	families.Wait()
	stop()
	stalls.Wait()
	t.Logf("of %d rounds, at least %d were answered by the index", 10*len(owners), listless.Load())
	if missed.Load() > 0 {
		t.Errorf("%d writes were missed", missed.Load())
	}
	return listless.Load()
}
