package deletion_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cascade/cascade/service/deletion"
)

func TestTextWithholdsOnlyHiddenNames(t *testing.T) {
	redactor := deletion.Visibility{
		Listable: []deletion.Scope{
			{Kind: "Pod", Namespace: "shop"}, {Group: "a.example.com", Kind: "Widget", Namespace: "shop"},
		},
		Unlistable: []deletion.Scope{{Group: "b.example.com", Kind: "Widget", Namespace: "shop"}},
		Named:      []deletion.ObjectRef{{APIVersion: "v1", Kind: "Secret", Namespace: "shop", Name: "mine"}},
	}.Redactor()
	for message, want := range map[string]string{
		`Pod "shop/web" uses Secret "shop/mine".`:  `Pod "shop/web" uses Secret "shop/mine".`,
		`Pod "shop/web" uses Secret "shop/other".`: `Pod "shop/web" uses a hidden Secret in shop.`,
		`Pod "bank/web" runs on Node "n1".`:        `a hidden Pod in bank runs on a hidden Node.`,
		`It says "no, for Secret "shop/other".`:    `It says "no, for a hidden Secret in shop.`,
		// A sentence does not say which group's Widget it means.
		`Widget "shop/one" goes.`: `a hidden Widget in shop goes.`,
	} {
		if got := redactor.Text(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Roles and some other kinds may have almost any name, quotes and backslashes among them.
func TestNoNameEscapesRedaction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.StringMatching(`[a-b"\\ :]{1,8}`), rapid.StringMatching(`[^/]{1,20}`)).Draw(t, "name")
		role := deletion.ObjectRef{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Namespace: "shop", Name: name}
		message := "Both " + role.String() + " and " + role.String() + " go."
		if got := (deletion.Visibility{}).Redactor().Text(message); got != "Both a hidden Role in shop and a hidden Role in shop go." {
			t.Fatalf("hidden: %s", got)
		}
		if got := (deletion.Visibility{Named: []deletion.ObjectRef{role}}).Redactor().Text(message); got != message {
			t.Fatalf("named: %s", got)
		}
	})
}

// Whatever stands around it, such as an admission webhook's answer, a hidden object's name is found and withheld.
func FuzzMention(f *testing.F) {
	f.Add("Admission refuses to delete", "web", `: policy "a" says no.`)
	f.Fuzz(func(t *testing.T, before, name, after string) {
		const canary = "q7zcanary"
		if strings.Contains(before+after, "canary") {
			return
		}
		role := deletion.ObjectRef{Kind: "Role", Namespace: "shop", Name: name + canary}
		message := before + " " + role.String() + "." + after
		visible := deletion.Visibility{}.Redactor()
		if shown := visible.Text(message); strings.Contains(shown, canary) {
			t.Errorf("%q is shown as %q", message, shown)
		}
		if !visible.HidesAny(deletion.NamesIn(func(r *deletion.Redactor) { r.Text(message) })) {
			t.Errorf("no name is found in %q", message)
		}
	})
}
