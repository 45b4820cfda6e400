package restore

import (
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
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
	runsAgain  omission = "runsAgain"
	diskGone   omission = "diskGone"
	unreadable omission = "unreadable"
	tooLarge   omission = "tooLarge"
	notFound   omission = "notFound"
	unplanned  omission = "unplanned"
)

var omissions = map[omission]verdict{
	remade: skipped(http.StatusOK, "", "Its controller makes such objects itself."),
	furnished: skipped(http.StatusOK, "",
		"Kubernetes puts a new one in every namespace. Whatever had been added to it does not come back."),
	runsAgain:  gone("It is not restored, because its work would run again."),
	diskGone:   gone("Its reclaim policy gave up the disk behind it."),
	unreadable: skipped(http.StatusForbidden, metav1.StatusReasonForbidden, "No snapshot was taken, because the requester could not get it."),
	tooLarge:   gone("No snapshot was taken, because the deletion's snapshots had reached their size limit."),
	notFound:   gone("No snapshot was taken, because it could not be found before the deletion began."),
	unplanned:  gone("No snapshot was taken, because the plan did not foresee its deletion."),
}

// lacking reports whether a restore would have wanted the object.
func (o omission) lacking() bool {
	return o == unreadable || o == tooLarge || o == notFound || o == unplanned
}

// makers are the kinds whose controllers make objects of a kind.
var makers = map[schema.GroupKind][]schema.GroupKind{
	plan.KindPod: {
		plan.KindReplicaSet, plan.KindStatefulSet, plan.KindDaemonSet, plan.KindReplicationController, plan.KindJob, plan.KindNode,
	},
	plan.KindReplicaSet:         {plan.KindDeployment},
	plan.KindControllerRevision: {plan.KindStatefulSet, plan.KindDaemonSet},
}

func madeBy(kind, owner schema.GroupKind) omission {
	switch {
	case !slices.Contains(makers[kind], owner):
		return ""
	case owner == plan.KindJob:
		return runsAgain
	}
	return remade
}

// omittedByPlan finds the objects that need not even be read.
func omittedByPlan(items []deletion.Item) map[types.UID]omission {
	kinds := make(map[types.UID]schema.GroupKind, len(items))
	for _, item := range items {
		kinds[item.Object.UID] = item.Object.GroupKind()
	}
	omitted := map[types.UID]omission{}
	for _, item := range items {
		why := omittedByName(item.Object)
		if item.Reason == deletion.ReasonVolumeReclaim {
			why = diskGone
		}
		for _, owner := range item.Via {
			if why == "" && item.Reason == deletion.ReasonOwnerDeleted {
				why = madeBy(item.Object.GroupKind(), kinds[owner])
			}
		}
		if why != "" {
			omitted[item.Object.UID] = why
		}
	}
	return omitted
}

func omittedByName(ref deletion.ObjectRef) omission {
	switch kind := ref.GroupKind(); {
	case kind == plan.KindJob:
		return runsAgain
	case kind == plan.KindIPAddress, kind == plan.KindConfigMap && ref.Name == "kube-root-ca.crt":
		return remade
	case kind == plan.KindServiceAccount && ref.Name == defaultAccount:
		return furnished
	}
	return ""
}

const defaultAccount = "default"

var sometimesOmitted = []schema.GroupKind{plan.KindEndpoints, plan.KindEndpointSlice, plan.KindAPIService, plan.KindVolume}

// omittedByContent judges an object that has been read.
func omittedByContent(ref deletion.ObjectRef, content []byte) (omission, error) {
	kind := ref.GroupKind()
	if makers[kind] == nil && !slices.Contains(sometimesOmitted, kind) {
		return "", nil
	}
	var object struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			ClaimRef      *corev1.ObjectReference              `json:"claimRef"`
			ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"persistentVolumeReclaimPolicy"`
		} `json:"spec"`
		Status struct {
			Phase corev1.PodPhase `json:"phase"`
		} `json:"status"`
	}
	if err := json.Unmarshal(content, &object); err != nil {
		return "", err
	}
	if owner := metav1.GetControllerOf(&object); owner != nil {
		if why := madeBy(kind, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()); why != "" {
			return why, nil
		}
	}
	switch kind {
	case plan.KindPod:
		if phase := object.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
			return runsAgain, nil
		}
	case plan.KindEndpoints: // The label came with Kubernetes 1.33.
		if object.Labels["endpoints.kubernetes.io/managed-by"] == "endpoint-controller" ||
			slices.ContainsFunc(object.ManagedFields, func(m metav1.ManagedFieldsEntry) bool { return m.Manager == controllerManager }) {
			return remade, nil
		}
	case plan.KindEndpointSlice:
		if by := object.Labels[discoveryv1.LabelManagedBy]; by == "endpointslice-controller.k8s.io" || by == "endpointslicemirroring-controller.k8s.io" {
			return remade, nil
		}
	case plan.KindAPIService:
		if object.Labels["kube-aggregator.kubernetes.io/automanaged"] == "true" { // It follows a CRD.
			return remade, nil
		}
	case plan.KindVolume:
		if claim := object.Spec.ClaimRef; claim != nil && claim.UID != "" && object.Spec.ReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			return diskGone, nil
		}
	}
	return "", nil
}

const controllerManager = "kube-controller-manager"
