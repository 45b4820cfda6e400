package plan

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

// serverKinds keep pods running.
var serverKinds = []schema.GroupKind{KindDeployment, KindStatefulSet, KindDaemonSet, KindReplicaSet, KindReplicationController}

// backend is what answers for a Service: workloads and pods if it selects any, and otherwise hand-made endpoints.
type backend struct{ workloads, pods, endpoints []*Object }

func (b backend) all() []*Object { return slices.Concat(b.workloads, b.pods, b.endpoints) }

func (b backend) where(keep func(*Object) bool) backend {
	return backend{deletion.Select(b.workloads, keep), deletion.Select(b.pods, keep), deletion.Select(b.endpoints, keep)}
}

func (b backend) ready() bool {
	return slices.ContainsFunc(b.pods, func(pod *Object) bool { return SpecOf[PodSpec](pod).Ready })
}

// backendOf scans the Service's namespace, as a selector has to.
func (s *scene) backendOf(service *Object) backend {
	return memo(s, "backend", string(service.UID), func() (b backend) {
		find := func(kind schema.GroupKind, match func(*Object) bool) []*Object {
			return sorted(deletion.Select(s.OfKind(kind, service.Namespace), func(o *Object) bool { return !o.Terminating && match(o) }))
		}
		selected := SpecOf[ServiceSpec](service).Selector
		if selected == nil {
			b.endpoints = slices.Concat(
				find(KindEndpoints, func(o *Object) bool { return o.Name == service.Name }),
				find(KindEndpointSlice, func(o *Object) bool { return o.Labels[discoveryv1.LabelServiceName] == service.Name }))
			return b
		}
		selector := labels.SelectorFromValidatedSet(selected)
		for _, kind := range serverKinds {
			b.workloads = append(b.workloads, find(kind, func(o *Object) bool {
				spec := SpecOf[WorkloadSpec](o)
				return !spec.Idle && selector.Matches(labels.Set(spec.PodLabels))
			})...)
		}
		b.pods = find(KindPod, func(o *Object) bool { return !SpecOf[PodSpec](o).Finished && selector.Matches(labels.Set(o.Labels)) })
		return b
	})
}

// down reports whether a Service is sure not to answer: it is missing, or none of the pods that it selects is ready.
func (s *scene) down(key Key) bool {
	service := s.Find(key)
	if service == nil {
		return !s.unreadKind(KindService)
	}
	return SpecOf[ServiceSpec](service).Selector != nil && !s.backendOf(service).ready() && !s.unreadKind(KindPod)
}

// serves reports whether an object of this kind can be part of a backend.
func (o *Object) serves() bool {
	return o.is(KindPod) || o.is(KindEndpoints) || o.is(KindEndpointSlice) || slices.ContainsFunc(serverKinds, o.is)
}
