package disruptive

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

// workloadTargets is more than Cascade has in flight at once, so that a fault can find some sent and some not.
const workloadTargets = 40

// workload is the deletion that one fault is aimed at, in a namespace of its own.
type workload struct {
	world
	request deletion.Request
	// want is worked out here, not taken from the plan. Bystanders are in no plan.
	want       map[types.UID]deletion.Outcome
	bystanders []object
	// holder is a target that cannot go before releasedAt, so that an early "Deleted" is known to be false.
	holder     object
	releasedAt time.Time
	// killedAt is set if its fault was a kill.
	killedAt time.Time

	// The rest is set once done is closed.
	done   chan struct{}
	id     string
	events []deletion.Event
	// atEnd is its namespace just after the deletion was said to be done.
	atEnd []corev1.ConfigMap
	err   error
}

func (w world) newWorkload(t *testing.T, name string, policy metav1.DeletionPropagation) *workload {
	t.Helper()
	// The controllers may still be finding their way back to the API server, so they are not waited for.
	w.ns = w.Create(t, "v1", "Namespace", "", name).GetName()
	l := &workload{world: w, want: map[types.UID]deletion.Outcome{}, done: make(chan struct{})}
	expect := func(usually, underOrphan deletion.Outcome, objects ...object) {
		for _, o := range objects {
			if l.want[o.GetUID()] = usually; policy == orphan {
				l.want[o.GetUID()] = underOrphan
			}
		}
	}
	l.holder, l.bystanders = w.ConfigMap(t, w.ns, "holder", held), w.many(t, "bystander-", 2)
	named := append(w.many(t, "target-", workloadTargets-1), l.holder)
	expect(deletion.OutcomeDeleted, deletion.OutcomeDeleted, named...)
	for i, owner := range named[:4] {
		child := w.ConfigMap(t, w.ns, fmt.Sprint("child-", i), ownedBy(owner, true))
		expect(deletion.OutcomeDeleted, deletion.OutcomeOrphaned, child)
		expect(deletion.OutcomeDeleted, deletion.OutcomeKept, w.ConfigMap(t, w.ns, fmt.Sprint("grandchild-", i), ownedBy(child, i%2 == 0)))
	}
	expect(deletion.OutcomeKept, deletion.OutcomeOrphaned, w.ConfigMap(t, w.ns, "shared", ownedBy(named[0], true), ownedBy(l.bystanders[0], false)))
	l.request = targets(named...)
	l.request.PropagationPolicy = policy
	return l
}

func (l *workload) owns(c call) bool {
	return c.write && strings.Contains(c.path, "/namespaces/"+l.ns+"/")
}

// start submits the deletion and follows it to its end, as a portal would, whatever happens to the servers.
func (l *workload) start(ctx context.Context, portal *client.Client) {
	go func() {
		defer close(l.done)
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		l.err = l.follow(ctx, portal)
	}()
}

func (l *workload) follow(ctx context.Context, portal *client.Client) error {
	d, err := portal.Delete(ctx, l.request)
	if err != nil {
		return fmt.Errorf("submit: %w", err)
	}
	l.id = d.ID
	configMaps := l.Client.CoreV1().ConfigMaps(l.ns)
	for event, err := range portal.Events(ctx, d.ID, "") {
		if err != nil {
			return fmt.Errorf("follow %s after %d events: %w", d.ID, len(l.events), err)
		}
		l.events = append(l.events, event)
		if l.releasedAt.IsZero() && slices.ContainsFunc(event.Blockers, func(b deletion.Blocker) bool { return b.Type == deletion.WaitFinalizer }) {
			l.releasedAt = time.Now()
			err := persist(ctx, func() error {
				patch := `{"metadata":{"$deleteFromPrimitiveList/finalizers":["` + sandboxtest.Hold + `"]}}`
				_, err := configMaps.Patch(ctx, l.holder.GetName(), types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
				if apierrors.IsNotFound(err) { // An earlier try went through.
					return nil
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return persist(ctx, func() error {
		list, err := configMaps.List(ctx, metav1.ListOptions{})
		l.atEnd = list.Items
		return err
	})
}

// persist repeats a request until the API server is back.
func persist(ctx context.Context, request func() error) (last error) {
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(context.Context) (bool, error) {
		last = request()
		return last == nil, nil
	})
	return errors.Join(err, last)
}

// verifyHistory checks that the deletion ran once, ended once, and said of each object, once, what became of it.
func (l *workload) verifyHistory(t *testing.T) {
	var states []deletion.State
	got := map[types.UID]deletion.Outcome{}
	for _, event := range l.events {
		if event.Done && event.Error != nil {
			t.Fatalf("it ended as %s: %+v", event.State, *event.Error)
		}
		if event.State != deletion.StatePlanned && event.State != deletion.StateBlocked {
			states = append(states, event.State)
		}
		for _, result := range event.Results {
			if earlier := got[result.Object.UID]; earlier.Gone() && result.ReplacedBy == "" {
				t.Errorf("%s was %s, and then %s", result.Object, earlier, result.Outcome)
			}
			got[result.Object.UID] = result.Outcome
			if result.Object.UID == l.holder.GetUID() && result.Outcome.Gone() && (l.releasedAt.IsZero() || result.At.Before(l.releasedAt)) {
				t.Errorf("%s was said to be gone while it was held", result.Object)
			}
		}
	}
	equal(t, "states", slices.Compact(states), []deletion.State{deletion.StateRunning, deletion.StateSucceeded})
	equal(t, "outcomes", got, l.want)
}

// verifyCluster checks the results against what was there at the end, and that the bystanders are as they were made.
func (l *workload) verifyCluster(t *testing.T) {
	left := map[types.UID]corev1.ConfigMap{}
	for _, o := range l.atEnd {
		left[o.UID] = o
	}
	for uid, outcome := range l.want {
		o, exists := left[uid]
		owned := slices.ContainsFunc(o.OwnerReferences, func(ref metav1.OwnerReference) bool { return l.want[ref.UID].Gone() })
		if exists == outcome.Gone() || o.DeletionTimestamp != nil || outcome == deletion.OutcomeOrphaned && owned {
			t.Errorf("%s %s should be %s; exists: %t, terminating: %t, owned: %t", uid, o.Name, outcome, exists, o.DeletionTimestamp != nil, owned)
		}
	}
	for _, bystander := range l.bystanders {
		equal(t, "a bystander", l.Get(t, bystander), bystander)
	}
}

// verifyWrites checks that Cascade wrote only to what had to go, and that the cluster took at most one DELETE for each.
func (l *workload) verifyWrites(t *testing.T, writes []call) {
	accepted := map[types.UID]int{}
	for _, c := range writes {
		if c.method != http.MethodDelete || !l.want[c.uid].Gone() || c.deletionID != l.id || c.user != l.admin.User {
			t.Errorf("%s %s for UID %q was sent as %s by deletion %s", c.method, c.path, c.uid, c.user, c.deletionID)
		}
		if c.accepted() {
			if accepted[c.uid]++; accepted[c.uid] > 1 {
				t.Errorf("%s was deleted twice", c.path)
			}
		}
	}
}

// resumedAfter is how long after the kill the record next moved, or zero if it had already ended.
func (l *workload) resumedAfter() time.Duration {
	for _, event := range l.events {
		if !l.killedAt.IsZero() && event.At.After(l.killedAt) {
			return event.At.Sub(l.killedAt)
		}
	}
	return 0
}
