package operators

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const (
	argoFinalizer = "resources-finalizer.argocd.argoproj.io"
	syncOptions   = "argocd.argoproj.io/sync-options"
)

var (
	kindApplication = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}

	argoPolicies = map[string]metav1.DeletionPropagation{
		argoFinalizer: metav1.DeletePropagationForeground, argoFinalizer + "/foreground": metav1.DeletePropagationForeground,
		argoFinalizer + "/background": metav1.DeletePropagationBackground,
	}
)

type application struct {
	operator *plan.Operator
	// home is Argo CD's namespace, and instance the name by which objects are tracked.
	home, instance, project string
	// server or cluster, which is a name, is its destination.
	server, cluster string
	heals           bool
	// deleteOption is the value of Delete among its own sync options.
	deleteOption string
	// resources are those that its status lists, which lag behind the marks on the objects.
	resources []plan.Key
}

func applicationRules(operator *plan.Operator) []plan.Rule {
	read := func(raw metav1.Object) plan.Handling { return readApplication(operator, raw) }
	project := plan.Refer(kindApplication, kindProject, "its project", func(raw metav1.Object, names plan.Names) {
		app := readApplication(operator, raw)
		names(app.home, app.project)
	})
	project.AcrossNamespaces = true
	instance := plan.Refer(kindApplication, kindInstance, "its instance name", func(raw metav1.Object, names plan.Names) {
		names("", readApplication(operator, raw).instance)
	})
	instance.Advisory = true
	return []plan.Rule{
		{Handler: &plan.Handler{Operator: operator, Kind: kindApplication, Whole: true, Read: read}, Reads: []*plan.Reference{project, instance, tracking}},
		{Managers: applicationsOf, Annotations: []string{syncOptions, installationID, plan.HelmResourcePolicy}},
	}
}

func readApplication(operator *plan.Operator, raw metav1.Object) *application {
	content := contentOf(raw)
	destination, automated := get[fields](content, "spec", "destination"), get[fields](content, "spec", "syncPolicy", "automated")
	app := &application{
		operator: operator, home: cmp.Or(get[string](content, "status", "controllerNamespace"), raw.GetNamespace()), instance: raw.GetName(),
		project: cmp.Or(get[string](content, "spec", "project"), "default"), heals: get[bool](automated, "selfHeal") && automated["enabled"] != false,
		deleteOption: deleteOption(all[string](content, "spec", "syncPolicy", "syncOptions")),
	}
	if app.home != raw.GetNamespace() {
		app.instance = raw.GetNamespace() + "_" + app.instance
	}
	app.server, app.cluster = get[string](destination, "server"), get[string](destination, "name")
	for _, entry := range all[fields](content, "status", "resources") {
		app.resources = append(app.resources, plan.Key{
			Kind:      schema.GroupKind{Group: get[string](entry, "group"), Kind: get[string](entry, "kind")},
			Namespace: get[string](entry, "namespace"), Name: get[string](entry, "name"),
		})
	}
	return app
}

// options splits an annotation that holds several.
func options(annotation string) []string {
	return deletion.Each(strings.Split(annotation, ","), strings.TrimSpace)
}

func deleteOptionOf(o *plan.Object) string { return deleteOption(options(o.Annotation(syncOptions))) }

// deleteOption returns false, confirm or "".
func deleteOption(options []string) string {
	for _, value := range []string{"false", "confirm"} {
		if slices.Contains(options, "Delete="+value) {
			return value
		}
	}
	return ""
}

// Cleanup implements plan.Handling.
func (a *application) Cleanup(v plan.View, o *plan.Object) plan.Cleanup {
	cleanup, project := plan.Cleanup{Operator: a.operator}, plan.Key{Kind: kindProject, Namespace: a.home, Name: a.project}
	hooked := slices.ContainsFunc(o.Finalizers, func(name string) bool { return strings.Contains(name, "-delete-finalizer.argocd.argoproj.io") })
	if hooked {
		cleanup.Notes = append(cleanup.Notes, runsHooks(o, "Argo CD"))
	}
	at := slices.IndexFunc(o.Finalizers, func(name string) bool { return argoPolicies[name] != "" })
	// A project with the finalizer outlives its applications.
	if found := v.Find(project); (at >= 0 || hooked) && (found == nil || !found.HasFinalizer(argoFinalizer)) {
		cleanup.Needs = []plan.Key{project}
	}
	remote := a.remote(v)
	if remote && at >= 0 {
		cleanup.Notes = append(cleanup.Notes, inAnotherCluster(o, "Argo CD deletes what it tracks, at the last count "+counted(len(a.resources))+","))
	}
	if remote && (at < 0 || !a.mayBeHere(v)) {
		return cleanup
	}
	if at >= 0 {
		cleanup.Finalizer, cleanup.Notes = o.Finalizers[at], append(cleanup.Notes, secondCascade(o, "Argo CD deletes what it tracks"))
	}
	settings, err := settingsOf(v, a.home)
	if err != nil && at >= 0 {
		cleanup.Notes = append(cleanup.Notes, plan.Note{
			Code: deletion.WarnIncomplete, Message: "Argo CD's settings cannot be read, so the plan may lack some of what " + o.String() + " tracks.",
		})
	}
	tracked, evidence, doubt := a.tracked(v, settings)
	if remote {
		doubt = "but only if its destination is this cluster under another address"
	}
	for _, each := range tracked {
		own := deleteOptionOf(each)
		next := plan.Affected{Object: each, Message: evidence + o.String(), Policy: argoPolicies[cleanup.Finalizer], Doubt: doubt}
		spared := a.spares(each, at >= 0, own)
		rules, permitted, sure := plan.HandlingOf[*appProject](v.Find(project)), false, false
		if rules != nil {
			permitted, sure = a.permitted(v, rules, each)
		}
		switch {
		case spared != "":
		case settings.localOff && !remote:
			spared = ", but Argo CD's settings turn this destination off"
		case rules == nil:
			next.Doubt = cmp.Or(doubt, "but only if its project, once that exists, permits it")
		case !permitted && settings.globalProjects:
			next.Doubt = "but only if a global project permits what its own forbids"
		case !sure:
			next.Doubt = "but only if this cluster is registered in a way that its project permits"
		case !permitted:
			spared = ", but " + project.String() + " forbids it"
		case own == "" && a.deleteOption == "false":
			next.Doubt = "but a release of Argo CD that heeds an Application's own Delete=false leaves it"
		}
		if next.OnceReleased = len(each.Owners) > 0; next.OnceReleased {
			next.Doubt = "but only once its owner has released it"
		}
		if spared != "" {
			next.Message, next.Doubt = next.Message+spared+".", ""
			if !next.OnceReleased && !remote {
				cleanup.Keeps = append(cleanup.Keeps, next)
			}
			continue
		}
		next.Message += ", so Argo CD deletes it."
		cleanup.Deletes = append(cleanup.Deletes, next)
	}
	cleanup.Notes = append(cleanup.Notes, a.hangs(o, project, cleanup.Deletes)...)
	if !remote { // What stays here may be no concern of an Application for elsewhere.
		cleanup.Keeps = append(cleanup.Keeps, a.untracked(v, o, tracked)...)
	}
	return cleanup
}

// hangs says what among the objects to delete keeps Argo CD, which waits for each, from finishing.
func (a *application) hangs(o *plan.Object, project plan.Key, deletes []plan.Affected) (notes []plan.Note) {
	note := func(message string) {
		notes = append(notes, plan.Note{Code: deletion.WarnWillHang, Message: o.String() + message})
	}
	asked := false
	for _, each := range deletes {
		switch deleted := each.Object; {
		case each.OnceReleased:
		case deleted.Key() == project:
			note(" may hang: it deletes " + deleted.String() + ", without which Argo CD does not remove its finalizer.")
		case deleted.Key() == plan.Key{Kind: plan.KindNamespace, Name: o.Namespace}:
			note(" will hang: it waits for " + deleted.String() + ", which waits for it.")
		case !asked && cmp.Or(deleteOptionOf(deleted), a.deleteOption) == "confirm":
			asked = true
			note(" will hang: " + deleted.String() + " has the sync option Delete=confirm, so Argo CD deletes nothing until the deletion is confirmed there.")
		}
	}
	return notes
}

// spares returns why Argo CD leaves an object that it tracks, whatever its project says, or "".
func (a *application) spares(o *plan.Object, cascades bool, deleteOption string) string {
	switch {
	case !cascades:
		return ", which lacks Argo CD's resources finalizer"
	case o.Resource.GroupKind() == plan.KindCRD:
		return ", but Argo CD never deletes a CRD"
	case deleteOption == "false":
		return ", but it has the sync option Delete=false"
	case slices.Contains(options(o.Annotation(plan.HelmResourcePolicy)), "keep"):
		return ", but its " + plan.HelmResourcePolicy + " annotation keeps it"
	}
	return ""
}

// untracked returns what the status lists and Argo CD will not find by its marks.
func (a *application) untracked(v plan.View, o *plan.Object, tracked []*plan.Object) (kept []plan.Affected) {
	known := make(map[plan.Key]bool, len(tracked))
	for _, each := range tracked {
		known[each.Key()] = len(each.Owners) == 0
	}
	for _, key := range a.resources {
		listed := v.Find(key)
		if listed == nil || known[key] {
			continue
		}
		why, other := "lacks its tracking mark", trackedAs(listed)
		switch {
		case key.Kind == plan.KindCRD:
			why = "Argo CD never deletes a CRD"
		case !isRoot(listed):
			why = "Argo CD leaves what has an owner"
		case other != "" && other != a.instance:
			why = "another Application now tracks it"
		default:
			other = ""
		}
		kept = append(kept, plan.Affected{Object: listed, Message: "It is among the resources of " + o.String() + ", but " + why + ".", TakenOver: other != "" && other != a.instance})
	}
	return kept
}
