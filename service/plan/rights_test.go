package plan_test

import (
	"strings"
	"testing"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/plantest"
)

const (
	allRules = `rules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"]}]`
	roles    = "ns/shop \n cm/x \n cr/all {" + allRules + "} \n" + `cr/view {rules: [{verbs: [get], apiGroups: [""], resources: [pods]}]}` + "\n"
	toAlice  = "subjects: [{kind: User, name: alice}]"
	toSelf   = "subjects: [{kind: ServiceAccount, namespace: cascade, name: cascade}]"
)

func binds(binding, clusterRole, rest string) string {
	return binding + " {roleRef: {kind: ClusterRole, name: " + clusterRole + "}, " + rest + "}\n"
}

func asAlice(groups ...string) func(*plan.Input, *plantest.View) {
	return func(in *plan.Input, _ *plantest.View) {
		in.Caller = deletion.Caller{User: "alice", Groups: groups}
		in.Self = deletion.Caller{User: "system:serviceaccount:cascade:cascade"}
	}
}

func TestLocksOut(t *testing.T) {
	own, team := roles+binds("crb/own", "all", toAlice), "subjects: [{kind: Group, name: team}]"
	run(t, []example{
		{name: "one's own binding", cluster: own, targets: "crb/own", adjust: asAlice(), warnings: "LocksOut! crb/own", says: "gives the requester rights"},
		{name: "its role", cluster: own, targets: "cr/all", adjust: asAlice(), warnings: "LocksOut! cr/all \n InUse cr/all crb/own"},
		{name: "a group's binding", cluster: roles + binds("rb/team", "all", team), targets: "rb/team", adjust: asAlice("team"), warnings: "LocksOut! rb/team"},
		{name: "not someone else's", cluster: roles + binds("rb/team", "all", team), targets: "rb/team", adjust: asAlice()},
		{name: "not where another covers it", cluster: own + binds("rb/own", "view", toAlice), targets: "rb/own", adjust: asAlice()},
		{name: "but where that covers less", cluster: own + binds("crb/less", "view", toAlice), targets: "crb/own", adjust: asAlice(), warnings: "LocksOut! crb/own"},
		{name: "not for system:masters", cluster: own, targets: "crb/own", adjust: asAlice("system:masters")},
		{name: "not in a namespace that goes", cluster: roles + binds("rb/own", "all", toAlice), targets: "ns/shop", adjust: asAlice()},
		{
			name: "a role that is aggregated", targets: "cr/part", adjust: asAlice(), warnings: "LocksOut! cr/part",
			cluster: "cr/part {metadata: {labels: {into: edit}}, " + allRules + "} \n" +
				"cr/edit {aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: edit}}]}, " + allRules + "} \n" + binds("rb/own", "edit", toAlice),
		},
		{name: "Cascade's binding", cluster: roles + binds("crb/self", "view", toSelf), targets: "crb/self", adjust: asAlice(), warnings: "LocksOut! crb/self", says: "Cascade's own account"},
		{name: "Cascade's namespace", cluster: "ns/cascade \n sa/cascade@cascade", targets: "ns/cascade", adjust: asAlice(), warnings: "LocksOut! sa/cascade@cascade"},
		{
			name: "not a right that Cascade never uses", targets: "crb/self", adjust: asAlice(),
			cluster: `cr/write {rules: [{verbs: [create], apiGroups: [""], resources: [pods]}]}` + "\n" + binds("crb/self", "write", toSelf),
		},
	})
}

func TestRightsGoLast(t *testing.T) {
	member := helmOwned("app", "")
	inRelease := func(members string) func(*plan.Input, *plantest.View) {
		return func(in *plan.Input, view *plantest.View) {
			asAlice()(in, view)
			released(members, nil)(in, view)
		}
	}
	run(t, []example{{
		name: "behind the other targets", cluster: roles + binds("rb/own", "all", toAlice), targets: "rb/own cm/x", adjust: asAlice(),
		items: "cm/x Delete/Target \n rb/own Delete/Target wave=1", warnings: "LocksOut! rb/own",
	}, {
		name: "behind a release's records", cluster: roles + helmRecord + binds("rb/own", "all", toAlice+", "+member), adjust: inRelease("rb/own"),
		items: "secret/v1 Delete/InHelmRelease last \n rb/own Delete/InHelmRelease wave=1 last", warnings: "LocksOut! rb/own",
	}, {
		name: "with the owner that takes them", adjust: inRelease("cm/owner"), warnings: "LocksOut! rb/own",
		cluster: roles + helmRecord + "cm/owner {" + member + "} \n" + binds("rb/own <=cm/owner", "all", toAlice),
		items:   "secret/v1 Delete/InHelmRelease wave=1 \n cm/owner Delete/InHelmRelease wave=2 \n rb/own Delete/OwnerDeleted <cm/owner",
	}, {
		name: "the one that allows the others' deletion at the very end", targets: "rb/a rb/b", adjust: asAlice(),
		cluster: roles + binds("rb/a", "all", toAlice) + binds("rb/b", "view", toAlice),
		items:   "rb/b Delete/Target \n rb/a Delete/Target wave=1", warnings: "LocksOut! rb/a \n LocksOut! rb/b",
	}})
}

func TestARequestThatNoOrderAllowsIsRefused(t *testing.T) {
	for _, e := range []example{
		{name: "a binding and its role", cluster: roles + binds("crb/own", "all", toAlice), targets: "crb/own cr/all"},
		{name: "Cascade's account and its binding", cluster: roles + "sa/cascade@cascade \n" + binds("crb/self", "all", toSelf), targets: "crb/self sa/cascade@cascade"},
	} {
		e.adjust = asAlice()
		if _, err := plan.Make(e.input(t)); deletion.CodeOf(err) != deletion.CodeForbidden || !strings.Contains(err.Error(), "would stop halfway") {
			t.Errorf("%s: got %v", e.name, err)
		}
	}
}
