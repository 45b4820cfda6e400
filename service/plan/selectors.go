package plan

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
)

// LabelIndex answers many selectors over the same objects.
type LabelIndex struct {
	all      []*Object
	labelsOf func(*Object) map[string]string
	byLabel  map[[2]string][]*Object
}

// NewLabelIndex indexes objects by some labels of theirs.
func NewLabelIndex(all []*Object, labelsOf func(*Object) map[string]string) *LabelIndex {
	x := &LabelIndex{all: all, labelsOf: labelsOf, byLabel: map[[2]string][]*Object{}}
	for _, o := range all {
		for key, value := range labelsOf(o) {
			x.byLabel[[2]string{key, value}] = append(x.byLabel[[2]string{key, value}], o)
		}
	}
	return x
}

var asksForValue = []selection.Operator{selection.Equals, selection.DoubleEquals, selection.In}

// Matching tests only the objects that have the rarest label which the selector asks for.
func (x *LabelIndex) Matching(selector labels.Selector) []*Object {
	candidates := x.all
	requirements, _ := selector.Requirements()
	for _, required := range requirements {
		if values := required.ValuesUnsorted(); len(values) == 1 && slices.Contains(asksForValue, required.Operator()) {
			if labelled := x.byLabel[[2]string{required.Key(), values[0]}]; len(labelled) < len(candidates) {
				candidates = labelled
			}
		}
	}
	return deletion.Select(candidates, func(o *Object) bool { return selector.Matches(labels.Set(x.labelsOf(o))) })
}

// podKinds are pods and what makes them, the topmost first.
var podKinds = []schema.GroupKind{KindDeployment, KindStatefulSet, KindDaemonSet, KindCronJob, KindReplicationController, KindJob, KindReplicaSet, KindPod}

func isWorkloadKind(apiVersion, kind string) bool {
	return slices.Contains(podKinds, schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind())
}

// RunsPods reports whether it is a pod, or one of Kubernetes' own controllers of pods.
func (o *Object) RunsPods() bool { return slices.ContainsFunc(podKinds, o.is) }

// PodLabels are those of the pods that it is, or will start.
func (o *Object) PodLabels() map[string]string {
	if o.is(KindPod) {
		return o.Labels
	}
	spec := SpecOf[WorkloadSpec](o)
	if spec.PodLabels != nil {
		return spec.PodLabels
	}
	return spec.JobLabels
}

// asksForIdentity reports whether it is about a label that a StatefulSet's controller adds to the template's.
func asksForIdentity(required labels.Requirement) bool {
	key := required.Key()
	return key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel || key == appsv1.StatefulSetRevisionLabel
}

// hasPodsFor reports whether a selector matches a pod that it is, or may start at any scale.
func (o *Object) hasPodsFor(selector labels.Selector) bool {
	template := labels.Set(o.PodLabels())
	if !o.is(KindStatefulSet) {
		return selector.Matches(template)
	}
	requirements, selectable := selector.Requirements()
	return selectable && !slices.ContainsFunc(requirements, func(required labels.Requirement) bool {
		switch {
		case !asksForIdentity(required):
			return !required.Matches(template)
		case required.Key() == appsv1.PodIndexLabel || !slices.Contains(asksForValue, required.Operator()):
			return required.Operator() == selection.DoesNotExist
		}
		// Pods and revisions have the set's name, a dash and one more word.
		return !slices.ContainsFunc(required.ValuesUnsorted(), func(value string) bool {
			last, named := strings.CutPrefix(value, o.Name+"-")
			return named && !strings.Contains(last, "-")
		})
	})
}

// PodSelector is that of a Service, a disruption budget or a NetworkPolicy, or else nil.
func (o *Object) PodSelector() labels.Selector {
	if selected := SpecOf[ServiceSpec](o).Selector; selected != nil {
		return labels.ValidatedSetSelector(selected)
	}
	return SpecOf[GuardSpec](o).Pods
}

// fewScans is how many questions about a namespace are answered by a scan, which is cheaper than an index of it.
const fewScans = 4

// podSelection relates one namespace's selectors to its pods and workloads.
type podSelection struct {
	sources, selectors []*Object
	scans              int
	index              *LabelIndex
	selectedBy         map[types.UID][]*Object
}

func (s *scene) podSelection(namespace string) *podSelection {
	return memo(s, "pod selection", namespace, func() *podSelection {
		all := slices.Concat(s.OfKind(KindService, namespace), s.OfKind(KindDisruptionBudget, namespace))
		return &podSelection{selectors: deletion.Select(all, func(o *Object) bool { return o.PodSelector() != nil })}
	})
}

// selected returns the pods and workloads that an object's selector matches, in no order.
func (s *scene) selected(by *Object) []*Object {
	p, selector := s.podSelection(by.Namespace), by.PodSelector()
	if p.sources == nil {
		p.sources = []*Object{}
		for _, kind := range podKinds {
			p.sources = append(p.sources, deletion.Select(s.OfKind(kind, by.Namespace), func(o *Object) bool { return !retired(o) })...)
		}
	}
	if p.scans++; p.scans <= fewScans {
		return deletion.Select(p.sources, func(o *Object) bool { return o.hasPodsFor(selector) })
	}
	if p.index == nil {
		p.index = NewLabelIndex(p.sources, (*Object).PodLabels)
	}
	found := p.index.Matching(selector)
	if requirements, _ := selector.Requirements(); slices.ContainsFunc(requirements, asksForIdentity) {
		found = slices.DeleteFunc(found, func(o *Object) bool { return o.is(KindStatefulSet) })
		found = append(found, deletion.Select(s.OfKind(KindStatefulSet, by.Namespace), func(o *Object) bool { return o.hasPodsFor(selector) })...)
	}
	return found
}

// selecting returns the Services and budgets that select a pod's or a workload's pods, in order.
func (s *scene) selecting(o *Object) []*Object {
	p := s.podSelection(o.Namespace)
	if p.scans++; p.scans <= fewScans {
		return sorted(deletion.Select(p.selectors, func(by *Object) bool { return o.hasPodsFor(by.PodSelector()) }))
	}
	if p.selectedBy == nil {
		p.selectedBy = map[types.UID][]*Object{}
		for _, by := range sorted(p.selectors) {
			for _, source := range s.selected(by) {
				p.selectedBy[source.UID] = append(p.selectedBy[source.UID], by)
			}
		}
	}
	return p.selectedBy[o.UID]
}
