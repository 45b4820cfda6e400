package plan

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

// makers lead from an object that has no controller to the one whose marks it bears.
var makers = []*Reference{
	podMaker(KindReplicaSet), podMaker(KindJob), podMaker(KindStatefulSet), podMaker(KindDaemonSet),
	Refer(KindReplicaSet, KindDeployment, AsMaker, func(r *appsv1.ReplicaSet, names Names) {
		// The hash is read from the template, since an edit of the set's own labels is what usually released it.
		maker, named := strings.CutSuffix(r.Name, "-"+r.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		if named && metav1.GetControllerOfNoCopy(r) == nil && r.Annotations["deployment.kubernetes.io/revision"] != "" {
			names(r.Namespace, maker)
		}
	}),
}

func podMaker(kind schema.GroupKind) *Reference {
	return Refer(KindPod, kind, AsMaker, func(pod metav1.Object, names Names) {
		if by, name := madeBy(pod); by == kind {
			names(pod.GetNamespace(), name)
		}
	})
}

// madeBy goes by two marks that agree: the prefix that a controller asked the API server to name the pod by, and a
// label that only that kind of controller sets.
func madeBy(pod metav1.Object) (kind schema.GroupKind, name string) {
	prefix, generated := strings.CutSuffix(pod.GetGenerateName(), "-")
	if !generated || metav1.GetControllerOfNoCopy(pod) != nil {
		return kind, ""
	}
	marks := pod.GetLabels()
	switch hash, job := marks[appsv1.DefaultDeploymentUniqueLabelKey], marks[batchv1.JobNameLabel]; {
	case hash != "" && strings.HasSuffix(prefix, "-"+hash):
		return KindReplicaSet, prefix
	case job != "" && (prefix == job || prefix == job+"-"+pod.GetAnnotations()[batchv1.JobCompletionIndexAnnotation]):
		return KindJob, job
	case marks[appsv1.StatefulSetPodNameLabel] == pod.GetName():
		return KindStatefulSet, prefix
	case marks["pod-template-generation"] != "" && marks[appsv1.ControllerRevisionHashLabelKey] != "":
		return KindDaemonSet, prefix
	}
	return kind, ""
}

// released finds the ReplicaSets and pods that a controller made and then let go of, as it does when their labels stop
// matching its selector. The former owner's UID is nowhere on them, so the evidence is the maker's marks (see AsMaker).
var released = leftoverRule{
	reason: deletion.ReasonReleased,
	of: func(s *scene, going *Object) (left []leftover) {
		if _, isWorkload := going.Spec.(*WorkloadSpec); !isWorkload {
			return nil
		}
		for _, o := range s.usersAs(going.Key(), AsMaker) {
			if len(o.Owners) == 0 {
				left = append(left, leftover{o, "It has no owner, yet " + going.String() + " made it: " + makersMarks(o) + "."})
			}
		}
		return left
	},
	found: func(s *scene, o *Object) string {
		for _, maker := range o.usesAs(AsMaker) {
			if len(o.Owners) == 0 && aboutToBeAdopted(s, o) == "" {
				return "It has no owner, yet " + maker.String() + " made it: " + makersMarks(o) + "."
			}
		}
		return ""
	},
	wanted:    aboutToBeAdopted,
	inherited: true,
}

func makersMarks(o *Object) string {
	if o.is(KindReplicaSet) {
		return "its name is exactly that one's plus its own pod-template-hash, and it carries a Deployment's revision annotation"
	}
	return "its generateName is exactly that one's name, and it carries the label that such a controller sets"
}

func aboutToBeAdopted(s *scene, o *Object) string {
	for _, key := range o.usesAs(AsMaker) {
		if maker := s.Find(key); s.stays(maker) && maker.selects(o) {
			return maker.String() + " selects it and will adopt it"
		}
	}
	return ""
}

// selects reports whether a workload's selector matches the other object.
func (o *Object) selects(other *Object) bool {
	selector := SpecOf[WorkloadSpec](o).Selector
	return selector != nil && selector.Matches(labels.Set(other.Labels))
}
