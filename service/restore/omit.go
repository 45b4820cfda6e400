package restore

import (
	"net/http"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// omission is why an object has no snapshot. The values are stored.
type omission string

const (
	remade     omission = "remade"
	furnished  omission = "furnished"
	finished   omission = "finished"
	runsAgain  omission = "runsAgain"
	diskGone   omission = "diskGone"
	unreadable omission = "unreadable"
	notFound   omission = "notFound"
	unplanned  omission = "unplanned"
	outOfTime  omission = "outOfTime"
	// tooLarge is never written, but stored snapshots may have it.
	tooLarge omission = "tooLarge"
)

const fromManifest = " Create it from its manifest or a backup."

var omissions = map[omission]verdict{
	remade:     needless("Its controller makes such objects itself."),
	furnished:  needless("Kubernetes puts a new one in every namespace."),
	finished:   needless("It had finished, and is not restored because its work would run again."),
	runsAgain:  gone("It is not restored, because its work would run again from the start. If it should, create it from its manifest."),
	diskGone:   gone("Its reclaim policy gave up the disk behind it. Bring its data back from a backup."),
	unreadable: lasting(http.StatusForbidden, metav1.StatusReasonForbidden, "No snapshot was taken, because the requester could not get it."+fromManifest),
	tooLarge:   gone("No snapshot was taken, because the deletion's snapshots had reached their size limit." + fromManifest),
	outOfTime:  gone("No snapshot was taken, because it could not be read before the tool that deleted it had to be answered." + fromManifest),
	notFound:   gone("No snapshot was taken, because it could not be found before the deletion began." + fromManifest),
	unplanned:  gone("No snapshot was taken, because the plan did not foresee its deletion." + fromManifest),
}

// lacking reports whether a restore would have wanted the object.
func (o omission) lacking() bool {
	return o == unreadable || o == tooLarge || o == outOfTime || o == notFound || o == unplanned
}

// makers are the kinds whose controllers make objects of a kind.
var makers = map[schema.GroupKind][]schema.GroupKind{
	plan.KindPod: {
		plan.KindReplicaSet, plan.KindStatefulSet, plan.KindDaemonSet, plan.KindReplicationController, plan.KindJob, plan.KindNode,
	},
	plan.KindReplicaSet:         {plan.KindDeployment},
	plan.KindControllerRevision: {plan.KindStatefulSet, plan.KindDaemonSet},
	plan.KindResourceClaim:      {plan.KindPod},
}

func madeBy(kind, owner schema.GroupKind) bool { return slices.Contains(makers[kind], owner) }

// omittedByPlan finds the objects that need not even be read.
func omittedByPlan(items []deletion.Item) map[types.UID]omission {
	kinds := make(map[types.UID]schema.GroupKind, len(items))
	for _, item := range items {
		kinds[item.Object.UID] = item.Object.GroupKind()
	}
	omitted := make(map[types.UID]omission, len(items))
	for _, item := range items {
		why := omittedByName(item.Object)
		if item.Reason == deletion.ReasonVolumeReclaim {
			why = diskGone
		}
		for _, owner := range item.Via {
			if item.Reason == deletion.ReasonOwnerDeleted && madeBy(item.Object.GroupKind(), kinds[owner]) {
				why = remade
			}
		}
		if why != "" {
			omitted[item.Object.UID] = why
		}
	}
	return omitted
}

func omittedByName(ref deletion.ObjectRef) omission {
	if kind := ref.GroupKind(); kind == plan.KindIPAddress || kind == plan.KindConfigMap && ref.Name == "kube-root-ca.crt" {
		return remade
	}
	return ""
}

// sometimesRemade reports whether isRemade can hold for a kind.
func sometimesRemade(kind schema.GroupKind) bool {
	return makers[kind] != nil || kind == plan.KindEndpoints || kind == plan.KindEndpointSlice || kind == plan.KindAPIService
}

// isRemade judges by an object's metadata whether a controller made it, and would again.
func isRemade(kind schema.GroupKind, controller *metav1.OwnerReference, labels map[string]string) bool {
	switch kind {
	case plan.KindEndpoints: // The label came with Kubernetes 1.33.
		return labels["endpoints.kubernetes.io/managed-by"] == "endpoint-controller"
	case plan.KindEndpointSlice:
		by := labels[discoveryv1.LabelManagedBy]
		return by == "endpointslice-controller.k8s.io" || by == "endpointslicemirroring-controller.k8s.io"
	case plan.KindAPIService: // It follows a CRD.
		return labels["kube-aggregator.kubernetes.io/automanaged"] == "true"
	}
	return controller != nil && madeBy(kind, schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind())
}

// omittedByContent judges an object that has been read.
func omittedByContent(ref deletion.ObjectRef, content []byte) (omission, error) {
	kind := ref.GroupKind()
	if isDefaultAccount(ref) {
		var account corev1.ServiceAccount
		if err := json.Unmarshal(content, &account); err != nil || !isPlain(&account) {
			return "", err
		}
		return furnished, nil
	}
	if !sometimesRemade(kind) && kind != plan.KindVolume && kind != plan.KindJob {
		return "", nil
	}
	var object struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			ClaimRef      *corev1.ObjectReference              `json:"claimRef"`
			ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"persistentVolumeReclaimPolicy"`
		} `json:"spec"`
		Status struct {
			Phase      corev1.PodPhase    `json:"phase"`
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := json.Unmarshal(content, &object); err != nil {
		return "", err
	}
	controller, status, claim := metav1.GetControllerOf(&object), object.Status, object.Spec.ClaimRef
	is := func(condition batchv1.JobConditionType) bool {
		return meta.IsStatusConditionTrue(status.Conditions, string(condition))
	}
	switch {
	case isRemade(kind, controller, object.Labels),
		kind == plan.KindJob && controller != nil && controller.Kind == plan.KindCronJob.Kind,
		kind == plan.KindEndpoints && slices.ContainsFunc(object.ManagedFields, func(m metav1.ManagedFieldsEntry) bool { return m.Manager == controllerManager }):
		return remade, nil
	case kind == plan.KindPod && (status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed),
		kind == plan.KindJob && (is(batchv1.JobComplete) || is(batchv1.JobFailed)):
		return finished, nil
	case kind == plan.KindJob:
		return runsAgain, nil
	case kind == plan.KindVolume && claim != nil && claim.UID != "" && object.Spec.ReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return diskGone, nil
	}
	return "", nil
}

const controllerManager = "kube-controller-manager"
