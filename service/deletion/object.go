package deletion

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// ObjectRef identifies one Kubernetes object. Name and UID are absent where the reader may not see them.
type ObjectRef struct {
	APIVersion string `json:"apiVersion" example:"apps/v1"`
	Kind       string `json:"kind" example:"Deployment"`
	// The plural name under which the cluster serves the kind.
	Resource  string    `json:"resource,omitempty" example:"deployments"`
	Namespace string    `json:"namespace,omitempty" example:"shop"`
	Name      string    `json:"name,omitempty" example:"web"`
	UID       types.UID `json:"uid,omitempty" swaggertype:"string"`
} //	@name	ObjectRef

// Group is the API group, empty for the core group.
func (o ObjectRef) Group() string {
	group, _, grouped := strings.Cut(o.APIVersion, "/")
	if !grouped {
		return ""
	}
	return group
}

// GroupKind is the kind without its version.
func (o ObjectRef) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: o.Group(), Kind: o.Kind}
}

// Is reports whether the object is of this group and kind.
func (o ObjectRef) Is(group, kind string) bool {
	return o.Kind == kind && o.Group() == group
}

// String names the object in a sentence, as in `Deployment "shop/web"`.
//
// Every message must name objects through it: redaction finds them by this form.
func (o ObjectRef) String() string {
	if o.Name == "" {
		return hiddenMention(o.Kind, o.Namespace)
	}
	if o.Namespace == "" {
		return o.Kind + " " + strconv.Quote(o.Name)
	}
	return o.Kind + " " + strconv.Quote(o.Namespace+"/"+o.Name)
}
