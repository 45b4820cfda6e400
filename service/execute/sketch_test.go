package execute

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

var configMaps = &plan.Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, Kind: "ConfigMap"}

// sketch describes a node. Its name is its UID.
type sketch struct {
	name   string
	fate   deletion.Fate
	reason deletion.Reason
	via    []types.UID
	traits []trait
}

type trait func(*node)

func target(name string, traits ...trait) sketch {
	return sketch{name, deletion.FateDelete, deletion.ReasonTarget, nil, traits}
}

// below is an object with a fate, which refers to the owners that cause it.
func below(owners, name string, fate deletion.Fate, traits ...trait) sketch {
	s := sketch{name: name, fate: fate, via: uids(owners), traits: append([]trait{ownedBy(owners)}, traits...)}
	if fate == deletion.FateDelete || fate == "" {
		s.reason = deletion.ReasonOwnerDeleted
	}
	return s
}

func dependent(owners, name string, traits ...trait) sketch {
	return below(owners, name, deletion.FateDelete, traits...)
}

func effect(cause, name string, reason deletion.Reason) sketch {
	return sketch{name, deletion.FateDelete, reason, uids(cause), nil}
}

func uids(names string) []types.UID {
	return deletion.Each(strings.Fields(names), func(name string) types.UID { return types.UID(name) })
}

func ownedBy(owners string) trait {
	return func(n *node) {
		n.object.Owners = deletion.Each(uids(owners), func(uid types.UID) plan.Owner { return plan.Owner{UID: uid, Blocks: true} })
	}
}

func finalizer(name string) trait {
	return func(n *node) { n.object.Finalizers = append(n.object.Finalizers, name) }
}

func wave(number int) trait { return func(n *node) { n.Wave = number } }

func gone(n *node)        { n.object, n.gone = nil, true }
func replaced(n *node)    { n.object, n.gone, n.replacedBy = nil, true, "successor" }
func unreadable(n *node)  { n.object, n.unread = nil, errors.New("no answer") }
func terminating(n *node) { n.object.Terminating = true }
func uncertain(n *node)   { n.Uncertain = true }
func goesLast(n *node)    { n.GoesLast = true }
func vanished(n *node)    { n.sent, n.vanished = true, true }
func protected(n *node)   { n.object.Labels = map[string]string{deletion.ProtectLabel: "true"} }

func inForeground(n *node) {
	terminating(n)
	finalizer(metav1.FinalizerDeleteDependents)(n)
}

func objectNamed(name string) *plan.Object {
	return &plan.Object{Resource: configMaps, Namespace: "shop", Name: name, UID: types.UID(name)}
}

// judged returns a tracker of the sketches, as it stands after a reading.
func judged(stopping bool, sketches ...sketch) *tracker {
	t := newTracker(nil, nil, nil)
	for _, s := range sketches {
		object := objectNamed(s.name)
		n := t.add(deletion.Item{Object: object.Ref(), Fate: s.fate, Reason: s.reason, Via: s.via})
		n.object = object
		for _, apply := range s.traits {
			apply(n)
		}
	}
	t.judge(stopping)
	return &t
}

func names(nodes []*node) string {
	return strings.Join(deletion.Each(nodes, func(n *node) string { return n.Object.Name }), " ")
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
