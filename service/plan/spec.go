package plan

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Spec is what rules need of one kind's spec and status. It is a pointer to one of the types in this file.
type Spec interface{ spec() }

// SpecOf returns an object's spec, or the zero value when it has none of that type.
func SpecOf[T any, P interface {
	*T
	Spec
}](o *Object) (spec T) {
	if held, ok := o.Spec.(P); ok {
		return *held
	}
	return spec
}

// PodSpec describes a Pod.
type PodSpec struct {
	// Node is empty until it is scheduled.
	Node string
	// Finished is set in the phases Succeeded and Failed.
	Finished bool
	// NoGrace is set when its grace period is zero, so that no kubelet has to confirm its end.
	NoGrace bool
}

// WorkloadSpec describes a controller of pods.
type WorkloadSpec struct {
	// Idle is set when it wants no pods: it is scaled to zero, suspended or finished.
	Idle bool
	// Selector is nil for a CronJob.
	Selector labels.Selector
}

// ClaimSpec describes a PersistentVolumeClaim.
type ClaimSpec struct {
	// ByController is set when its managed fields show that the controller manager created it.
	ByController bool
}

// VolumeSpec describes a PersistentVolume.
type VolumeSpec struct {
	Handle, ReclaimPolicy string
	// Claim is the UID of the claim that it is or was bound to.
	Claim types.UID
	// Driver is the CSI driver or other external provisioner that has to delete it, if there is one.
	Driver string
	// Undeletable is set when nothing knows how to delete its storage, so that reclaiming it fails.
	Undeletable bool
}

// ServiceSpec describes a Service.
type ServiceSpec struct {
	// Selects is set when controllers keep its Endpoints and EndpointSlices.
	Selects    bool
	ClusterIPs []string
}

// NodeSpec describes a Node.
type NodeSpec struct {
	// Ready is set while its kubelet reports, even if it reports trouble.
	Ready bool
}

// NamespaceSpec describes a Namespace.
type NamespaceSpec struct {
	// Finalizers are those of its spec, apart from the built-in one.
	Finalizers []string
}

// BindingSpec describes a RoleBinding or a ClusterRoleBinding.
type BindingSpec struct {
	// People is set when a subject is a user or a group, whose existence the cluster does not know.
	People bool
}

// CRDSpec describes a CustomResourceDefinition.
type CRDSpec struct {
	Defines schema.GroupKind
}

// APIServiceSpec describes an APIService.
type APIServiceSpec struct {
	Unavailable bool
}

// AdmissionSpec describes a webhook configuration or an admission policy.
type AdmissionSpec struct {
	// Rules are those that match DELETE or UPDATE.
	Rules []AdmissionRule
	// External is set when some webhook is called by URL rather than through a Service.
	External bool
}

// AdmissionRule is a set of requests that admission examines. Groups and Resources may hold wildcards.
type AdmissionRule struct {
	Delete, Update      bool
	Groups, Resources   []string
	Namespaces, Objects labels.Selector
}

// FlowControlSpec describes a FlowSchema or a PriorityLevelConfiguration.
type FlowControlSpec struct {
	// BuiltIn is set when the API server maintains it.
	BuiltIn bool
}

// KustomizationSpec describes a Flux Kustomization.
type KustomizationSpec struct {
	// Prunes is set when deleting it deletes what it applied.
	Prunes bool
}

func (*PodSpec) spec()           {}
func (*WorkloadSpec) spec()      {}
func (*ClaimSpec) spec()         {}
func (*VolumeSpec) spec()        {}
func (*ServiceSpec) spec()       {}
func (*NodeSpec) spec()          {}
func (*NamespaceSpec) spec()     {}
func (*BindingSpec) spec()       {}
func (*CRDSpec) spec()           {}
func (*APIServiceSpec) spec()    {}
func (*AdmissionSpec) spec()     {}
func (*FlowControlSpec) spec()   {}
func (*KustomizationSpec) spec() {}
