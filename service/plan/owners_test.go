package plan_test

import (
	"testing"

	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/plantest"
)

func TestOwnerReferences(t *testing.T) {
	run(t, []example{{
		name: "a chain goes, and a target named twice is listed once", targets: "cm/a cm/a",
		cluster: "cm/a \n cm/b <=cm/a \n cm/c <-cm/b \n cm/unrelated",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a \n cm/c Delete/OwnerDeleted <cm/b",
		says:    `Its owner ConfigMap "shop/b" is deleted.`,
	}, {
		name: "Orphan releases only direct dependents", targets: "cm/a", policy: "Orphan",
		cluster: "cm/a \n cm/b <=cm/a \n cm/c <=cm/b",
		items:   "cm/a Delete/Target \n cm/b Orphan/OwnerOrphans <cm/a \n cm/c Keep/OwnerKept <cm/b",
	}, {
		name: "a second owner saves a dependent", targets: "cm/a", policy: "Foreground",
		cluster: "cm/a \n cm/other \n cm/b <=cm/a <-cm/other",
		items:   "cm/a Delete/Target \n cm/b Keep/OtherOwner <cm/a",
		says:    `also owned by ConfigMap "shop/other", which stays`,
	}, {
		name: "unless it goes too", targets: "cm/a cm/other",
		cluster: "cm/a \n cm/other \n cm/b <=cm/a <-cm/other",
		items:   "cm/a Delete/Target \n cm/other Delete/Target \n cm/b Delete/OwnerDeleted <cm/a <cm/other",
	}, {
		name: "or is on its way out", targets: "cm/a",
		cluster: "cm/a \n cm/other +hold terminating \n cm/b <=cm/a <-cm/other",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a Owner(cm/other)",
	}, {
		name: "an owner that is gone, or in another namespace, saves nothing", targets: "cm/a",
		cluster: "cm/a \n cm/far@other \n cm/b <=cm/a <-cm/gone <-cm/far@other \n cm/stranger@other <=cm/a",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a",
	}, {
		name: "an owner that cannot be read is presumed to stay", targets: "cm/a", adjust: unreadable("widget"),
		cluster: "cm/a \n cm/b <=cm/a <-widget/hidden",
		items:   "cm/a Delete/Target \n cm/b Keep/OtherOwner <cm/a", warnings: "Incomplete!",
	}, {
		name: "a cluster-scoped owner reaches every namespace", targets: "cr/a",
		cluster: "cr/a \n cm/b <-cr/a \n cm/c@other <-cr/a \n ns/owned <-cr/a \n cm/inside@owned",
		items: `cr/a Delete/Target
			cm/b Delete/OwnerDeleted <cr/a
			cm/c@other Delete/OwnerDeleted <cr/a
			ns/owned Delete/OwnerDeleted <cr/a
			cm/inside@owned Delete/InNamespace <ns/owned`,
	}, {
		name: "an orphan finalizer is honoured in the background", targets: "cm/a",
		cluster: "cm/a +orphan \n cm/b <=cm/a +orphan \n cm/c <=cm/b",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a \n cm/c Orphan/OwnerOrphans <cm/b",
		says:    "because of the orphan finalizer",
	}, {
		name: "and overridden in the foreground", targets: "cm/a", policy: "Foreground",
		cluster: "cm/a \n cm/b <=cm/a +orphan \n cm/c <=cm/b",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a \n cm/c Delete/OwnerDeleted <cm/b",
	}, {
		name: "a cycle through the target goes", targets: "cm/a", policy: "Foreground",
		cluster: "cm/a <=cm/b \n cm/b <=cm/a",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a",
	}, {
		name: "a cycle below it stays", targets: "cm/a",
		cluster: "cm/a \n cm/b <=cm/a <-cm/c \n cm/c <=cm/b",
		items:   "cm/a Delete/Target \n cm/b Keep/OtherOwner <cm/a \n cm/c Keep/OwnerKept <cm/b",
	}, {
		name: "via has no cycle where the owners have", targets: "cm/a",
		cluster: "cm/a \n cm/b <=cm/a <-cm/c \n cm/c <=cm/b +hold terminating",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a Owner(cm/c) \n cm/c Delete/OwnerDeleted <cm/b Finalizer(hold)",
	}, {
		name: "a kind that the collector does not watch is left", targets: "cm/a",
		cluster: "cm/a \n widget/w <=cm/a",
		adjust: func(_ *plan.Input, view *plantest.View) {
			unwatched := *kinds["widget"]
			unwatched.Collectable = false
			view.Get("widget/w").Resource = &unwatched
		},
		items: "cm/a Delete/Target \n widget/w Leftover/UnresolvableOwner <cm/a", says: "does not track its kind",
	}, {
		name: "an instance of a new kind is released first", targets: "cm/a", policy: "Orphan",
		cluster: `cm/a
			widget/w <=cm/a
			crd/widgets.example.com {metadata: {creationTimestamp: "2029-12-31T23:59:50Z"}}`,
		items: "cm/a Delete/Target \n widget/w Orphan/OwnerOrphans <cm/a releaseFirst",
	}, {
		name: "an instance of an old kind is not", targets: "cm/a", policy: "Orphan",
		cluster: `cm/a
			widget/w <=cm/a
			crd/widgets.example.com {metadata: {creationTimestamp: "2029-12-31T23:00:00Z"}}`,
		items: "cm/a Delete/Target \n widget/w Orphan/OwnerOrphans <cm/a",
	}})
}

func TestUncertainty(t *testing.T) {
	run(t, []example{{
		name: "one owner orphans while another deletes", targets: "cm/a",
		cluster: "cm/a \n cm/b <=cm/a +orphan \n cm/c <=cm/a <-cm/b",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a \n cm/c Delete/OwnerDeleted <cm/a <cm/b uncertain",
		says:    "but it survives if",
	}, {
		name: "a dangling reference outlasts the one that Orphan cuts", targets: "cm/a", policy: "Orphan",
		cluster: "cm/a \n cm/b <=cm/a <-cm/gone",
		items:   "cm/a Delete/Target \n cm/b Delete/OwnerDeleted <cm/a uncertain",
	}, {
		name: "the collector may remember a foreground deletion, and stop waiting", targets: "cm/a", policy: "Foreground",
		cluster: "cm/a \n cm/b <=cm/a \n cm/c <=cm/b +hold terminating",
		items: `cm/a Delete/Target Dependent(cm/b) uncertain
			cm/b Delete/OwnerDeleted <cm/a Dependent(cm/c) uncertain
			cm/c Delete/OwnerDeleted <cm/b Finalizer(hold)`,
	}, {
		name: "a diamond is no race", targets: "cm/a", policy: "Foreground",
		cluster: "cm/a \n cm/b <=cm/a \n cm/c <-cm/a <=cm/b +hold",
		items: `cm/a Delete/Target Dependent(cm/b)
			cm/b Delete/OwnerDeleted <cm/a Dependent(cm/c)
			cm/c Delete/OwnerDeleted <cm/a <cm/b Finalizer(hold)`,
	}})
}

func TestDeletionOrder(t *testing.T) {
	run(t, []example{{
		name: "a target goes before the targets above it", targets: "cm/a cm/b cm/d cm/alone",
		cluster: "cm/a \n cm/b <=cm/a \n cm/c <=cm/b \n cm/d <=cm/c \n cm/alone",
		items: `cm/a Delete/Target wave=2
			cm/b Delete/Target wave=1
			cm/c Delete/OwnerDeleted <cm/b
			cm/d Delete/Target
			cm/alone Delete/Target`,
	}, {
		name: "and before its namespace", targets: "ns/shop cm/a",
		cluster: "ns/shop \n cm/a",
		items:   "ns/shop Delete/Target wave=1 \n cm/a Delete/Target",
	}, {
		name: "targets that own each other share a wave", targets: "cm/a cm/b",
		cluster: "cm/a <=cm/b \n cm/b <=cm/a",
		items:   "cm/a Delete/Target \n cm/b Delete/Target",
	}})
}
