package reduce

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/plan"
)

func claim(o *plan.Object, c *corev1.PersistentVolumeClaim) {
	// The controller manager also writes to claims that it binds, but only a claim's creator sets its access modes.
	byController := slices.ContainsFunc(c.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "kube-controller-manager" && entry.Subresource == "" &&
			entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:accessModes"`)
	})
	o.Spec = &plan.ClaimSpec{ByController: byController}
}

func volume(o *plan.Object, v *corev1.PersistentVolume) {
	spec := &plan.VolumeSpec{Handle: handle(&v.Spec.PersistentVolumeSource), ReclaimPolicy: intern(string(v.Spec.PersistentVolumeReclaimPolicy))}
	provisioner := v.Annotations["pv.kubernetes.io/provisioned-by"]
	switch migrated := v.Annotations["pv.kubernetes.io/migrated-to"]; {
	case v.Spec.CSI != nil:
		spec.Driver = intern(v.Spec.CSI.Driver)
	case migrated != "":
		spec.Driver = intern(migrated)
	case provisioner != "" && !strings.HasPrefix(provisioner, "kubernetes.io/"):
		spec.Driver = intern(provisioner)
	case v.Spec.HostPath != nil:
		// The controller manager refuses to remove any other directory.
		spec.Undeletable = !strings.Contains(v.Spec.HostPath.Path, "/tmp/")
	default:
		spec.Undeletable = v.Spec.NFS != nil || v.Spec.Local != nil || v.Spec.ISCSI != nil || v.Spec.FC != nil
	}
	if ref := v.Spec.ClaimRef; ref != nil {
		spec.Claim = ref.UID
	}
	o.Spec = spec
}

// handle names the storage in the terms of whoever would have to find it.
func handle(source *corev1.PersistentVolumeSource) string {
	switch {
	case source.CSI != nil:
		return source.CSI.VolumeHandle
	case source.HostPath != nil:
		return source.HostPath.Path
	case source.Local != nil:
		return source.Local.Path
	case source.NFS != nil:
		return source.NFS.Server + ":" + source.NFS.Path
	case source.ISCSI != nil:
		return source.ISCSI.IQN
	case source.AWSElasticBlockStore != nil:
		return source.AWSElasticBlockStore.VolumeID
	case source.GCEPersistentDisk != nil:
		return source.GCEPersistentDisk.PDName
	case source.AzureDisk != nil:
		return source.AzureDisk.DataDiskURI
	case source.AzureFile != nil:
		return source.AzureFile.ShareName
	case source.Cinder != nil:
		return source.Cinder.VolumeID
	case source.VsphereVolume != nil:
		return source.VsphereVolume.VolumePath
	}
	return ""
}
