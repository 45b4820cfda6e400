package deletion_test

import (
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
