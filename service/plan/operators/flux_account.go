package operators

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

// These are no kinds of object. Their keys lead from a controller's selector to its Deployments, and on to their flag.
var kindController, kindDefaultAccount = schema.GroupKind{Kind: "Flux controller"}, schema.GroupKind{Kind: "Flux default account"}

// controllerReferences read a controller's --default-service-account, by which Flux locks tenants down.
func controllerReferences(operator *plan.Operator) []*plan.Reference {
	refer := func(to schema.GroupKind, name func(*appsv1.Deployment) string) *plan.Reference {
		reference := plan.Refer(plan.KindDeployment, to, "a setting of Flux", func(d *appsv1.Deployment, names plan.Names) {
			if operator.Pods.Matches(labels.Set(d.Spec.Template.Labels)) {
				names("", name(d))
			}
		})
		reference.IndexOnly = true
		return reference
	}
	return []*plan.Reference{refer(kindController, func(*appsv1.Deployment) string { return operator.Pods.String() }), refer(kindDefaultAccount, defaultAccountFlag)}
}

func defaultAccountFlag(d *appsv1.Deployment) (account string) {
	const flag = "--default-service-account"
	for _, container := range d.Spec.Template.Spec.Containers {
		words := slices.Concat(container.Command, container.Args)
		for i, word := range words {
			if value, joined := strings.CutPrefix(word, flag+"="); joined {
				account = value
			} else if i > 0 && words[i-1] == flag {
				account = word
			}
		}
	}
	if strings.Contains(account, "$(") { // Only the kubelet knows what a variable stands for.
		return ""
	}
	return account
}

// defaultAccount is empty too if several installations disagree: then nothing is taken to be spared.
func defaultAccount(v plan.View, operator *plan.Operator) string {
	controller := plan.Key{Kind: kindController, Name: operator.Pods.String()}
	return plan.Memo(v, "default account", controller.Name, func() (agreed string) {
		for _, deployment := range v.Users(controller) {
			at := slices.IndexFunc(deployment.Uses, func(use plan.Use) bool { return use.Kind == kindDefaultAccount })
			if at < 0 || agreed != "" && agreed != deployment.Uses[at].Name {
				return ""
			}
			agreed = deployment.Uses[at].Name
		}
		return agreed
	})
}

// accountKey names the ServiceAccount that Flux acts as. Its name is empty if Flux acts as itself.
func (f fluxObject) accountKey(v plan.View, o *plan.Object) plan.Key {
	return plan.Key{Kind: plan.KindServiceAccount, Namespace: o.Namespace, Name: cmp.Or(f.account, defaultAccount(v, f.operator))}
}

// actAsAccount makes a cleanup depend on the account and its rights, of which Flux may itself delete some halfway.
func (f fluxObject) actAsAccount(v plan.View, o *plan.Object, cleanup *plan.Cleanup) {
	account := v.Find(f.accountKey(v, o))
	if account == nil {
		return
	}
	rights := plan.Memo(v, "rights", string(account.UID), func() []*plan.Object { return rightsOf(v, account) })
	cleanup.ReliesOn = append(cleanup.ReliesOn, rights...)
	for _, own := range cleanup.Deletes {
		if slices.ContainsFunc(rights, func(right *plan.Object) bool { return right.UID == own.Object.UID }) {
			for i := range cleanup.Deletes {
				cleanup.Deletes[i].Doubt = cmp.Or(cleanup.Deletes[i].Doubt, "but not if it first deletes "+own.Object.String()+", which gives it its rights")
			}
			return
		}
	}
}

// rightsOf returns the account, its bindings and their roles.
func rightsOf(v plan.View, account *plan.Object) []*plan.Object {
	rights := []*plan.Object{account}
	for _, binding := range slices.SortedFunc(slices.Values(v.Users(account.Key())), byKey) {
		for i := 0; i < len(binding.Uses) && binding.Resource.Group == plan.KindRole.Group; i++ {
			if use := binding.Uses[i]; use.As == plan.AsRole {
				rights = append(rights, binding, cmp.Or(v.Find(use.Key), binding))
			}
		}
	}
	return rights
}
