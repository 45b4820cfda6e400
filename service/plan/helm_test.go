package plan_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/plantest"
)

const helmRecord = "secret/v1 {metadata: {labels: {owner: helm}}} \n"

// helmOwned is the metadata that Helm gives a member of a release in namespace "shop".
func helmOwned(release, annotations string) string {
	return "metadata: {labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-namespace: shop, meta.helm.sh/release-name: " +
		release + ", " + annotations + "}}"
}

// released targets the release "app", whose one record is helmRecord.
func released(members string, more func(*plan.Release, *plantest.View)) func(*plan.Input, *plantest.View) {
	return func(in *plan.Input, view *plantest.View) {
		release := &plan.Release{Namespace: "shop", Name: "app", Records: pick(view, "secret/v1"), Members: pick(view, members)}
		if in.Releases = []*plan.Release{release}; more != nil {
			more(release, view)
		}
	}
}

func TestHelmReleases(t *testing.T) {
	const (
		hook      = "metadata: {annotations: {helm.sh/hook: pre-install}}"
		unchanged = "cm/kept Leftover/HelmKept <secret/v1 \n crd/widgets.example.com Leftover/HelmCRD <secret/v1 \n"
	)
	objects := helmRecord + "secret/v2 \n crd/widgets.example.com \n job/hook {" + hook + ", spec: {template: {spec: {serviceAccountName: hook}}}} \n" +
		"pod/hook-x <=job/hook \n sa/hook {" + hook + "} \n cm/namesake \n cm/kept {" + helmOwned("app", "helm.sh/resource-policy: keep") + "} \n"
	release := released("cm/member cm/kept", func(r *plan.Release, view *plantest.View) {
		r.Records, r.Hooks, r.CRDs = pick(view, "secret/v2 secret/v1"), pick(view, "job/hook sa/hook cm/namesake"), pick(view, "crd/widgets.example.com")
	})
	run(t, []example{{
		name: "all that Helm would leave is named, and its records wait for the rest", adjust: release,
		cluster: objects + "cm/member +hold {" + helmOwned("app", "") + "}",
		items: unchanged + `cm/member Delete/InHelmRelease Finalizer(hold)
			secret/v1 Delete/InHelmRelease Dependent(cm/member) last
			secret/v2 Delete/InHelmRelease Dependent(cm/member) last
			job/hook Leftover/HelmHook <secret/v1
			pod/hook-x Leftover/HelmHook <job/hook
			sa/hook Leftover/HelmHook <secret/v1`,
	}, {
		name: "only hooks can be swept, each after those that use it", cluster: objects + "cm/member {" + helmOwned("app", "") + "}",
		adjust: func(in *plan.Input, view *plantest.View) {
			release(in, view)
			in.Request.Sweep = []deletion.Reason{deletion.ReasonHelmHook, deletion.ReasonHelmKept, deletion.ReasonHelmCRD}
		},
		items: unchanged + `cm/member Delete/InHelmRelease
			secret/v1 Delete/InHelmRelease last
			secret/v2 Delete/InHelmRelease last
			job/hook Delete/Swept <secret/v1 wave=1
			pod/hook-x Delete/OwnerDeleted <job/hook
			sa/hook Delete/Swept <secret/v1 wave=2`,
	}})
}

func TestAReleaseLosesOnlyWhatIsItsOwn(t *testing.T) {
	const record = "secret/v1 Delete/InHelmRelease last \n"
	x := func(release, annotations string) string {
		return helmRecord + "cm/x {" + helmOwned(release, annotations) + "}"
	}
	plain := released("cm/x", nil)
	former := released("cm/x", func(r *plan.Release, _ *plantest.View) { r.Former = map[types.UID]bool{"cm/x": true} })
	run(t, []example{
		{name: "taken over", cluster: x("new", ""), adjust: plain, items: record + "cm/x Keep/OtherOwner <secret/v1", says: "belongs to Helm release shop/new"},
		{name: "made again by hand", cluster: helmRecord + "cm/x", adjust: plain, items: record + "cm/x Leftover/HelmNotOwned <secret/v1"},
		{name: "from an earlier revision", cluster: x("app", ""), adjust: former, items: record + "cm/x Delete/InHelmRelease", says: "an earlier revision"},
		{name: "a namesake of an earlier member", cluster: helmRecord + "cm/x", adjust: former, items: record},
		{name: "any resource policy", cluster: x("app", "helm.sh/resource-policy: delete"), adjust: plain, items: record + "cm/x Leftover/HelmKept <secret/v1"},
		{
			name: "a policy in the manifest alone", cluster: x("app", ""), items: record + "cm/x Leftover/HelmKept <secret/v1",
			adjust: released("cm/x", func(r *plan.Release, _ *plantest.View) { r.Kept = map[types.UID]bool{"cm/x": true} }),
		},
		{
			name: "delete hooks are a danger", cluster: helmRecord, warnings: "HooksNotRun!", says: `the pre-delete hook Job "shop/backup" of`,
			adjust: released("", func(r *plan.Release, _ *plantest.View) {
				r.PreDelete = []plan.Key{{Kind: plan.KindJob, Namespace: "shop", Name: "backup"}}
			}),
		},
		{
			name: "subcharts", cluster: helmRecord, warnings: "CRDsMayRemain", says: "the subchart db",
			adjust: released("", func(r *plan.Release, _ *plantest.View) { r.Subcharts = []string{"db"} }),
		},
		{
			name: "a damaged revision", cluster: helmRecord, warnings: "Incomplete! secret/v1",
			adjust: released("", func(r *plan.Release, _ *plantest.View) { r.Damaged = r.Records }),
		},
	})
}
