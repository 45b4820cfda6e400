package reduce

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

// reducers lists the kinds of which the planner needs more than metadata.
var reducers = map[schema.GroupKind]reducer{
	plan.KindPod:                   from(Typed, pod),
	plan.KindDeployment:            from(Typed, deployment),
	plan.KindReplicaSet:            from(Typed, replicaSet),
	plan.KindStatefulSet:           from(Typed, statefulSet),
	plan.KindDaemonSet:             from(Typed, daemonSet),
	plan.KindJob:                   from(Typed, job),
	plan.KindCronJob:               from(Typed, cronJob),
	plan.KindReplicationController: from(Typed, replicationController),
	plan.KindClaim:                 from(Typed, claim),
	plan.KindVolume:                from(Typed, volume),
	plan.KindService:               from(Typed, service),
	plan.KindIngress:               from(Typed, ingress),
	plan.KindNode:                  from(Typed, node),
	plan.KindNamespace:             from(Typed, namespace),
	plan.KindServiceAccount:        from(Typed, serviceAccount),
	plan.KindNetworkPolicy:         from(Typed, networkPolicy),
	plan.KindDisruptionBudget:      from(Typed, disruptionBudget),
	plan.KindRole:                  from(Typed, role),
	plan.KindClusterRole:           from(Typed, clusterRole),
	plan.KindRoleBinding:           from(Typed, roleBinding),
	plan.KindClusterRoleBinding:    from(Typed, clusterRoleBinding),
	plan.KindMutatingWebhooks:      from(Typed, mutatingWebhooks),
	plan.KindValidatingWebhooks:    from(Typed, validatingWebhooks),
	plan.KindAdmissionPolicy:       from(Typed, admissionPolicy),
	plan.KindAdmissionBinding:      from(Typed, admissionBinding),
	plan.KindFlowSchema:            {form: Metadata, fill: flowControl},
	plan.KindPriorityLevel:         {form: Metadata, fill: flowControl},
	plan.KindAPIService:            from(Unstructured, apiService),
	plan.KindCRD:                   from(Unstructured, definition),
	plan.KindFluxKustomization:     from(Unstructured, kustomization),
}

var podKinds = []schema.GroupKind{
	plan.KindPod, plan.KindDeployment, plan.KindReplicaSet, plan.KindStatefulSet, plan.KindDaemonSet,
	plan.KindJob, plan.KindCronJob, plan.KindReplicationController,
}

func podKindsAnd(others ...schema.GroupKind) []schema.GroupKind {
	return slices.Concat(podKinds, others)
}

var userKinds = map[schema.GroupKind][]schema.GroupKind{
	plan.KindConfigMap:             podKinds,
	plan.KindPriorityClass:         podKinds,
	plan.KindRuntimeClass:          podKinds,
	plan.KindSecret:                podKindsAnd(plan.KindIngress, plan.KindServiceAccount),
	plan.KindServiceAccount:        podKindsAnd(plan.KindSecret, plan.KindRoleBinding, plan.KindClusterRoleBinding),
	plan.KindClaim:                 podKindsAnd(plan.KindVolume),
	plan.KindVolume:                {plan.KindClaim},
	plan.KindClaimSeries:           {plan.KindClaim, plan.KindStatefulSet},
	plan.KindStorageClass:          podKindsAnd(plan.KindClaim),
	plan.KindResourceClaim:         podKinds,
	plan.KindResourceClaimTemplate: podKinds,
	plan.KindAPIService:            {plan.KindCRD},
	plan.KindNode:                  {plan.KindPod},
	plan.KindIngressClass:          {plan.KindIngress},
	plan.KindRole:                  {plan.KindRoleBinding},
	plan.KindClusterRole:           {plan.KindRoleBinding, plan.KindClusterRoleBinding},
	plan.KindAdmissionPolicy:       {plan.KindAdmissionBinding},
	plan.KindDeployment:            {plan.KindReplicaSet},
	plan.KindReplicaSet:            {plan.KindPod},
	plan.KindStatefulSet:           {plan.KindPod},
	plan.KindDaemonSet:             {plan.KindPod},
	plan.KindJob:                   {plan.KindPod},
	plan.KindService:               append([]schema.GroupKind{plan.KindIngress, plan.KindStatefulSet}, plan.CallerKinds...),
	plan.KindCalledNamespace:       plan.CallerKinds,
}

// Scope is one kind in one namespace. An empty namespace means all of them, and a cluster-scoped kind ignores it.
type Scope struct {
	Kind      schema.GroupKind
	Namespace string
}

// UsersOf returns where objects with a Use of this key can be, which is what a live view must list to answer Users.
func UsersOf(key plan.Key) []Scope {
	var scopes []Scope
	for _, kind := range userKinds[key.Kind] {
		scope := Scope{Kind: kind, Namespace: key.Namespace}
		if kind == plan.KindRoleBinding && key.Kind == plan.KindServiceAccount {
			scope.Namespace = "" // A subject may live in another namespace than its binding.
		}
		scopes = append(scopes, scope)
	}
	return scopes
}
