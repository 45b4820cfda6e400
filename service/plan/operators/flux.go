package operators

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

const (
	fluxFinalizer = "finalizers.fluxcd.io"
	fluxSources   = "source.toolkit.fluxcd.io"
)

// fluxObject is what Kustomizations and HelmReleases have in common.
type fluxObject struct {
	operator  *plan.Operator
	suspended bool
	// remote is set when it applies to another cluster.
	remote bool
	// account is the ServiceAccount that Flux acts as, if it names one.
	account string
}

func readFluxObject(operator *plan.Operator, content fields) fluxObject {
	return fluxObject{
		operator: operator, suspended: get[bool](content, "spec", "suspend"), remote: get[fields](content, "spec", "kubeConfig") != nil,
		account: get[string](content, "spec", "serviceAccountName"),
	}
}

// whyIdle returns why Flux deletes nothing for the object, or "".
func (f fluxObject) whyIdle(v plan.View, o *plan.Object) string {
	switch account := f.accountKey(v, o); {
	case !o.HasFinalizer(fluxFinalizer):
		return "lacks Flux's finalizer"
	case f.suspended:
		return "is suspended"
	case account.Name != "" && !f.remote && plan.Missing(v, account):
		return "acts as " + account.String() + ", and that does not exist"
	}
	return ""
}

// appliedBy returns the Flux object that an object's labels name. The key's name is empty if they name none.
func appliedBy(kind schema.GroupKind, o *plan.Object) plan.Key {
	return plan.Key{Kind: kind, Namespace: o.Labels[kind.Group+"/namespace"], Name: o.Labels[kind.Group+"/name"]}
}
