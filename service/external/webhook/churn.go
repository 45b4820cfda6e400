package webhook

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/cascade/cascade/service/deletion"
)

// What is known to be routine from the request alone is said twice: in CEL, so that the API server does not call, and
// in Go, for one that calls anyway.

const (
	nodePrefix       = "system:node:"
	controllerPrefix = deletion.ServiceAccountPrefix + "kube-system:"
)

var (
	churnResources = []string{"/events", "events.k8s.io/events", "coordination.k8s.io/leases"}
	components     = []string{"system:apiserver", "system:kube-controller-manager", "system:kube-scheduler", "system:cloud-controller-manager"}
	// controllers are the accounts of those of Kubernetes' controllers that delete. Others in kube-system may be anyone's.
	controllers = []string{
		"attachdetach-controller", "certificate-controller", "cronjob-controller", "daemon-set-controller", "deployment-controller",
		"device-taint-eviction-controller", "endpoint-controller", "endpointslice-controller", "endpointslicemirroring-controller",
		"generic-garbage-collector", "job-controller", "legacy-service-account-token-cleaner", "namespace-controller", "node-controller",
		"persistent-volume-binder", "pod-garbage-collector", "podcertificaterequestcleaner", "replicaset-controller",
		"replication-controller", "resource-claim-controller", "statefulset-controller", "storage-version-garbage-collector",
		"token-cleaner", "ttl-after-finished-controller",
	}
)

// IsChurn reports whether a request is about an Event or a Lease, or comes from Kubernetes itself.
func IsChurn(user, group, resource string) bool {
	account, inKubeSystem := strings.CutPrefix(user, controllerPrefix)
	return slices.Contains(churnResources, group+"/"+resource) || slices.Contains(components, user) ||
		strings.HasPrefix(user, nodePrefix) || inKubeSystem && slices.Contains(controllers, account)
}

// conditions must all hold for the API server to call. They use nothing that Kubernetes 1.28 lacks.
func conditions() []admissionv1.MatchCondition {
	const user = "request.userInfo.username"
	accounts := deletion.Each(controllers, func(name string) string { return controllerPrefix + name })
	labelChanges := list(deletion.ProtectLabel, deletion.EnforceLabel) + `.exists(k, has(oldObject.metadata.labels) && k in oldObject.metadata.labels && ` +
		`!(has(object.metadata.labels) && k in object.metadata.labels && object.metadata.labels[k] == oldObject.metadata.labels[k]))`
	finalizerGoes := `has(request.subResource) && request.subResource == 'finalize' || has(oldObject.metadata.finalizers) && ` +
		`oldObject.metadata.finalizers.exists(f, !has(object.metadata.finalizers) || !(f in object.metadata.finalizers))`
	return []admissionv1.MatchCondition{
		{Name: "no-event-or-lease", Expression: `!(request.resource.group + '/' + request.resource.resource in ` + list(churnResources...) + `)`},
		{Name: "not-kubernetes-itself", Expression: fmt.Sprintf(`!%s.startsWith('%s') && !(%[1]s in %[3]s)`, user, nodePrefix, list(slices.Concat(components, accounts)...))},
		{Name: "no-dry-run-of-cascade", Expression: `request.operation != 'DELETE' || !has(request.options.dryRun) || size(request.options.dryRun) < 2`},
		{Name: "no-ordinary-update", Expression: fmt.Sprintf(`request.operation != 'UPDATE' || %s || !%s.startsWith('%s') && (%s)`,
			labelChanges, user, deletion.ServiceAccountPrefix, finalizerGoes)},
	}
}

func list(texts ...string) string { return "['" + strings.Join(texts, "', '") + "']" }
