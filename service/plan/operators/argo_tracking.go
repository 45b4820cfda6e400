package operators

import (
	"cmp"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

const (
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	installationID     = "argocd.argoproj.io/installation-id"
	// Argo CD's own default, and the one of its Helm chart.
	usualLabel, chartLabel = "app.kubernetes.io/instance", "argocd.argoproj.io/instance"
)

var (
	// These are no kinds of object. Their keys lead from an instance name to its Applications, and to what they track.
	kindInstance = schema.GroupKind{Kind: "Argo CD instance"}
	kindTracked  = schema.GroupKind{Kind: "Argo CD tracking id"}

	// trackingID is <instance>:<group>/<kind>:<namespace>/<name>.
	trackingID = regexp.MustCompile(`^([^:]+):[^:/]*/[^:/]*:[^/]*/[^/]*$`)

	tracking = plan.Refer(plan.AnyKind, kindTracked, "its application", func(raw metav1.Object, names plan.Names) {
		if id := raw.GetAnnotations()[trackingAnnotation]; id != "" {
			if parts := trackingID.FindStringSubmatch(id); parts != nil {
				names("", parts[1])
			}
		}
	})
)

// trackedAs returns the instance name in an object's tracking id, or "".
func trackedAs(o *plan.Object) string {
	if at := slices.IndexFunc(o.Uses, func(use plan.Use) bool { return use.Kind == kindTracked }); at >= 0 {
		return o.Uses[at].Name
	}
	return ""
}

// isRoot reports whether Argo CD sees no owner above an object. It infers one for Endpoints and for tokens.
func isRoot(o *plan.Object) bool {
	return len(o.Owners) == 0 && o.Resource.GroupKind() != plan.KindEndpoints &&
		!slices.ContainsFunc(o.Uses, func(use plan.Use) bool { return use.As == plan.AsAccount })
}

// argoSettings are from argocd-cm.
type argoSettings struct {
	method, label, installation string
	found, globalProjects       bool
	// localOff is set when the cluster that Argo CD runs in is no destination.
	localOff bool
}

func settingsOf(v plan.View, home string) (argoSettings, error) {
	data, err := v.ConfigMap(home, "argocd-cm")
	return argoSettings{
		method: data["application.resourceTrackingMethod"], label: data["application.instanceLabelKey"], installation: data["installationID"],
		found: err == nil && v.Find(plan.Key{Kind: plan.KindConfigMap, Namespace: home, Name: "argocd-cm"}) != nil, globalProjects: data["globalProjects"] != "",
		localOff: data["cluster.inClusterEnabled"] == "false",
	}, err
}

// tracked returns the objects that bear the application's marks, and the opening of a sentence that says so. Those
// with an owner, to which controllers copy marks, are among them.
func (a *application) tracked(v plan.View, settings argoSettings) (objects []*plan.Object, evidence, doubt string) {
	label := cmp.Or(settings.label, usualLabel)
	if settings.method != "label" {
		for _, o := range v.Users(plan.Key{Kind: kindTracked, Name: a.instance}) {
			if (isRoot(o) || len(o.Owners) > 0) && (!settings.found || o.Annotation(installationID) == settings.installation) {
				objects = append(objects, o)
			}
		}
		// Until 3.0 the default was the label. That is so here if what the Application lists has only that.
		if label = a.labelInUse(v, settings); slices.ContainsFunc(objects, isRoot) || settings.method != "" || label == "" {
			return slices.SortedFunc(slices.Values(objects), byKey), "Its tracking id names ", ""
		}
		doubt = "but only a release before 3.0 goes by that label unless told to"
	}
	return labelled(v, label)[a.instance], "Its label " + label + " names ", doubt
}

func (a *application) labelInUse(v plan.View, settings argoSettings) string {
	labels := []string{cmp.Or(settings.label, usualLabel)}
	if !settings.found {
		labels = []string{chartLabel, usualLabel}
	}
	for _, label := range labels {
		for _, key := range a.resources {
			if o := v.Find(key); o != nil && o.Labels[label] == a.instance && trackedAs(o) == "" {
				return label
			}
		}
	}
	return ""
}

// labelled scans the cluster, once for a plan: the label's name is a setting, so the index cannot be kept by it.
func labelled(v plan.View, label string) map[string][]*plan.Object {
	return plan.Memo(v, "tracked by label", label, func() map[string][]*plan.Object {
		namespaces, byInstance := []string{""}, map[string][]*plan.Object{}
		for _, namespace := range v.OfKind(plan.KindNamespace, "") {
			namespaces = append(namespaces, namespace.Name)
		}
		for _, namespace := range namespaces {
			for _, o := range v.InNamespace(namespace) {
				if instance := o.Labels[label]; instance != "" && (isRoot(o) || len(o.Owners) > 0) {
					byInstance[instance] = append(byInstance[instance], o)
				}
			}
		}
		for _, objects := range byInstance {
			slices.SortFunc(objects, byKey)
		}
		return byInstance
	})
}

func applicationsOf(v plan.View, o *plan.Object) (managers []plan.Manager) {
	marked := cmp.Or(trackedAs(o), o.Labels[chartLabel])
	instance := cmp.Or(marked, o.Labels[usualLabel])
	if instance == "" {
		return nil
	}
	for _, manager := range slices.SortedFunc(slices.Values(v.Users(plan.Key{Kind: kindInstance, Name: instance})), byKey) {
		app, when := plan.HandlingOf[*application](manager), "at its next sync"
		// Helm sets the usual label too, so that alone proves nothing.
		if marked == "" && (!app.lists(v, manager, o) || app.remote(v)) {
			continue
		}
		if app.heals {
			when = "at once, since it heals itself"
		}
		says := "Argo CD, through " + manager.String() + ", which will undo this deletion " + when + ": change that Application's source instead"
		managers = append(managers, plan.Manager{Object: manager, Says: says})
	}
	if managers == nil && marked != "" {
		return unseenManager("Argo CD", plan.Key{Kind: kindApplication, Name: marked})
	}
	return managers
}

func (a *application) lists(v plan.View, self, o *plan.Object) bool {
	return plan.Memo(v, "resources", string(self.UID), func() map[plan.Key]bool {
		listed := make(map[plan.Key]bool, len(a.resources))
		for _, key := range a.resources {
			listed[key] = true
		}
		return listed
	})[o.Key()]
}
