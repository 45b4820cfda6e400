package reduce

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cascade/cascade/service/plan"
)

const (
	asEnvironment plan.Usage = "a source of environment variables"
	asDevice      plan.Usage = "a request for devices"
	asPullSecret  plan.Usage = "an image pull secret"
)

func pod(o *plan.Object, p *corev1.Pod) {
	grace := p.Spec.TerminationGracePeriodSeconds
	if p.DeletionGracePeriodSeconds != nil {
		grace = p.DeletionGracePeriodSeconds
	}
	o.Spec = &plan.PodSpec{
		Node:     intern(p.Spec.NodeName),
		Finished: p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed,
		NoGrace:  grace != nil && *grace == 0,
		Ready: slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}),
	}
	use(o, plan.KindNode, "", p.Spec.NodeName, plan.AsNode)
	podReferences(o, &p.Spec)
	for _, v := range p.Spec.Volumes {
		if v.Ephemeral != nil {
			use(o, plan.KindClaim, o.Namespace, p.Name+"-"+v.Name, plan.AsVolume)
		}
	}
	if _, controlled := o.Controller(); !controlled {
		podMaker(o, p)
	}
}

// podMaker finds the controller that made a pod from two marks that agree: the prefix that the controller asked the
// API server to name it by, and a label that only that kind of controller sets.
func podMaker(o *plan.Object, p *corev1.Pod) {
	prefix, generated := strings.CutSuffix(p.GenerateName, "-")
	if !generated {
		return
	}
	hash, job := p.Labels[appsv1.DefaultDeploymentUniqueLabelKey], p.Labels[batchv1.JobNameLabel]
	switch {
	case hash != "" && strings.HasSuffix(prefix, "-"+hash):
		use(o, plan.KindReplicaSet, o.Namespace, prefix, plan.AsMaker)
	case job != "" && (prefix == job || prefix == job+"-"+p.Annotations[batchv1.JobCompletionIndexAnnotation]):
		use(o, plan.KindJob, o.Namespace, job, plan.AsMaker)
	case p.Labels[appsv1.StatefulSetPodNameLabel] == p.Name:
		use(o, plan.KindStatefulSet, o.Namespace, prefix, plan.AsMaker)
	case p.Labels["pod-template-generation"] != "" && p.Labels[appsv1.ControllerRevisionHashLabelKey] != "":
		use(o, plan.KindDaemonSet, o.Namespace, prefix, plan.AsMaker)
	}
}

// podReferences records what a pod, or a template of pods, needs in order to start.
func podReferences(o *plan.Object, spec *corev1.PodSpec) {
	use(o, plan.KindServiceAccount, o.Namespace, spec.ServiceAccountName, "its service account")
	use(o, plan.KindPriorityClass, "", spec.PriorityClassName, "its priority class")
	use(o, plan.KindRuntimeClass, "", orEmpty(spec.RuntimeClassName), "its runtime class")
	for _, secret := range spec.ImagePullSecrets {
		use(o, plan.KindSecret, o.Namespace, secret.Name, asPullSecret)
	}
	for _, device := range spec.ResourceClaims {
		use(o, plan.KindResourceClaim, o.Namespace, orEmpty(device.ResourceClaimName), asDevice)
		use(o, plan.KindResourceClaimTemplate, o.Namespace, orEmpty(device.ResourceClaimTemplateName), asDevice)
	}
	for i := range spec.Volumes {
		volumeReferences(o, &spec.Volumes[i].VolumeSource)
	}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		environmentReferences(o, c.Env, c.EnvFrom)
	}
	for _, c := range spec.EphemeralContainers {
		environmentReferences(o, c.Env, c.EnvFrom)
	}
}

func volumeReferences(o *plan.Object, v *corev1.VolumeSource) {
	switch {
	case v.Secret != nil:
		use(o, plan.KindSecret, o.Namespace, v.Secret.SecretName, plan.AsVolume)
	case v.ConfigMap != nil:
		use(o, plan.KindConfigMap, o.Namespace, v.ConfigMap.Name, plan.AsVolume)
	case v.PersistentVolumeClaim != nil:
		use(o, plan.KindClaim, o.Namespace, v.PersistentVolumeClaim.ClaimName, plan.AsVolume)
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		use(o, plan.KindStorageClass, "", orEmpty(v.Ephemeral.VolumeClaimTemplate.Spec.StorageClassName), asStorageClass)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if source.Secret != nil {
				use(o, plan.KindSecret, o.Namespace, source.Secret.Name, plan.AsVolume)
			}
			if source.ConfigMap != nil {
				use(o, plan.KindConfigMap, o.Namespace, source.ConfigMap.Name, plan.AsVolume)
			}
		}
	}
	if secret := credentials(v); secret != nil {
		use(o, plan.KindSecret, o.Namespace, secret.Name, "a volume's credentials")
	}
}

// credentials returns the Secret with which a volume is mounted, for the drivers that Kubernetes still has.
func credentials(v *corev1.VolumeSource) *corev1.LocalObjectReference {
	switch {
	case v.CSI != nil:
		return v.CSI.NodePublishSecretRef
	case v.ISCSI != nil:
		return v.ISCSI.SecretRef
	case v.FlexVolume != nil:
		return v.FlexVolume.SecretRef
	case v.AzureFile != nil:
		return &corev1.LocalObjectReference{Name: v.AzureFile.SecretName}
	}
	return nil
}

func environmentReferences(o *plan.Object, variables []corev1.EnvVar, sources []corev1.EnvFromSource) {
	for _, variable := range variables {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			use(o, plan.KindSecret, o.Namespace, from.SecretKeyRef.Name, asEnvironment)
		} else if from != nil && from.ConfigMapKeyRef != nil {
			use(o, plan.KindConfigMap, o.Namespace, from.ConfigMapKeyRef.Name, asEnvironment)
		}
	}
	for _, source := range sources {
		if source.SecretRef != nil {
			use(o, plan.KindSecret, o.Namespace, source.SecretRef.Name, asEnvironment)
		}
		if source.ConfigMapRef != nil {
			use(o, plan.KindConfigMap, o.Namespace, source.ConfigMapRef.Name, asEnvironment)
		}
	}
}
