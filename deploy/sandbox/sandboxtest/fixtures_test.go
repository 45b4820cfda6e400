package sandboxtest_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{NoPostgres: true, ShareCluster: true})
}

func TestApplyFillsTheNamespaceOnlyWhereItBelongs(t *testing.T) {
	t.Parallel()
	env := sandboxtest.Shared(t)
	ns := env.Namespace(t)
	objs := env.Apply(t, ns, `---
# Only a comment.
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+ns+`}}
`)
	if len(objs) != 2 || objs[0].GetNamespace() != ns || objs[1].GetNamespace() != "" {
		t.Fatalf("applied %v", objs)
	}
	env.Delete(t, objs[0], "")
	env.ConfigMap(t, ns, "a")
	if env.Get(t, objs[0]) != nil {
		t.Error("Get took a namesake for the object")
	}
}

func TestTheCollectorLearnsAWidget(t *testing.T) {
	t.Parallel()
	env := sandboxtest.Shared(t)
	ns := env.Namespace(t)
	crd, apiVersion := env.WidgetCRD(t)
	env.WaitForCollector(t, apiVersion, "Widget")
	owner := env.ConfigMap(t, ns, "owner")
	widget := env.Create(t, apiVersion, "Widget", ns, "w", sandboxtest.OwnedBy(owner, true), sandboxtest.Finalizers("example.com/hold"))

	env.Delete(t, owner, metav1.DeletePropagationForeground)
	sandboxtest.Eventually(t, "the widget to terminate", func() bool { return env.Get(t, widget).GetDeletionTimestamp() != nil })
	if env.Get(t, owner) == nil {
		t.Fatal("the owner did not wait for its blocking dependent")
	}
	env.Patch(t, widget, `{"metadata":{"finalizers":null}}`)
	env.Delete(t, crd, "")
	env.WaitGone(t, crd, widget, owner)
}

func TestGrantIsInForceOnReturnAndStaysInItsNamespace(t *testing.T) {
	t.Parallel()
	env := sandboxtest.Shared(t)
	ns := env.Namespace(t)
	env.Grant(t, "reader", ns, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"list"}})
	config := env.Config()
	config.Impersonate.UserName = "reader"
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	if _, err := core.ConfigMaps(ns).List(t.Context(), metav1.ListOptions{}); err != nil {
		t.Error(err)
	}
	if _, err := core.ConfigMaps("default").List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("in another namespace: %v", err)
	}
}
