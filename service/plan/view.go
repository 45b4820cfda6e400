package plan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// View is all that the planner knows of a cluster.
//
// Slices come in no particular order, and neither they nor the objects may be modified. A live source learns what to
// list from the calls that the planner makes, so a rule asks only for what it needs.
type View interface {
	// Resource resolves an owner reference's type as the garbage collector does: the version must be served.
	Resource(apiVersion, kind string) (*Resource, bool)
	// Find returns the object that now has this name, or nil.
	Find(key Key) *Object
	// Dependents returns the objects with an owner reference to this one's UID. For a namespaced owner they are those
	// in its namespace and those in none.
	Dependents(owner *Object) []*Object
	// InNamespace returns every object in a namespace.
	InNamespace(namespace string) []*Object
	// OfKind returns the objects of a kind in a namespace, or in all when namespace is empty.
	OfKind(kind schema.GroupKind, namespace string) []*Object
	// Users returns the objects with a Use of this key.
	Users(key Key) []*Object
	// Release reads a Helm release from its records. It returns nil when there is none.
	Release(namespace, name string) (*Release, error)
	// ConfigMap reads the data of one. It returns nil when there is none.
	ConfigMap(namespace, name string) (map[string]string, error)
	// ArgoClusters reads those that are registered with the Argo CD in a namespace.
	ArgoClusters(namespace string) ([]ArgoCluster, error)
	// Version is the API server's, such as v1.34.3. It may be empty.
	Version() string
	// Unread returns the kinds and groups that could not be read.
	Unread() []Unread
	// Rules are those whose references its objects were read for, and so those that a plan follows.
	Rules() *RuleSet
}

// ArgoCluster is a cluster that Argo CD can deploy to. Project is set if it is scoped to one.
type ArgoCluster struct{ Name, Server, Project string }

// Key is how one object's spec names another.
type Key struct {
	Kind      schema.GroupKind
	Namespace string
	Name      string
}

// Unread is a kind, or a whole API group version, that could not be read.
type Unread struct {
	// Resource is nil when the whole group version is down.
	Resource     *Resource
	GroupVersion schema.GroupVersion
	Cause        string
}

// Resource is a kind as the cluster serves it, in its preferred version.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// Deletable is set when it has the delete verb, and Collectable when it also has list and watch.
	Deletable, Collectable bool
	// Aggregated is set when an extension API server serves it. Such a server may ignore dryRun.
	Aggregated bool
	// Categories are its own, with spaces between them so that resources can be compared.
	Categories string
}

// GroupKind is the kind without its version.
func (r *Resource) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// Owner is an owner reference.
type Owner struct {
	APIVersion, Kind, Name string
	UID                    types.UID
	Controller, Blocks     bool
}
