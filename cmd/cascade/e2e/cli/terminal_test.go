package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

const ctrlC, ctrlD = "\x03", "\x04"

func (s shell) onTerminal(args ...string) *cascadetest.Terminal {
	return cascadetest.OnTerminal(s.t, s.command(args...))
}

func question(t *testing.T, s shell) {
	settings := s.ConfigMap(t, s.ns, "settings")
	for answer, status := range map[string]int{"\n": refused, "n\n": refused, "yikes\n": refused, ctrlD: refused, ctrlC: interrupted} {
		terminal := s.with("NO_COLOR=1", "CASCADE_YES=true").onTerminal("delete", "cm/settings")
		terminal.Answer("Delete 1 object in the cluster default? [y/N]", answer)
		output{t: t, out: terminal.Exits(status)}.says("Nothing was deleted.").lacks("\x1b")
	}
	s.wantIntact(settings)

	terminal := s.onTerminal("delete", "cm/settings")
	terminal.Answer("[y/N]", " Y \n")
	output{t: t, out: terminal.Exits(ok)}.says("\x1b[31mdelete", "1 deleted")
	s.wantGone(settings)
}

func dangerQuestion(_ *testing.T, s shell) {
	crd, target := s.dangerous()
	s.onTerminal("delete", target, "--yes").Exits(refused)
	terminal := s.onTerminal("delete", target)
	terminal.Answer("Type yes to accept DataLoss", "y\n")
	terminal.Exits(refused)
	s.wantIntact(crd)

	terminal = s.onTerminal("delete", target)
	terminal.Answer("Type yes to accept DataLoss", "yes\n")
	terminal.Exits(ok)
	s.wantGone(crd)
}

func approverConfirms(t *testing.T, s shell) {
	approver := s.in(deletion.GroupApprovers)
	crd, target := s.dangerous()
	id := s.id(awaiting, "delete", target, "--yes", "--acknowledge", "DataLoss", "--label", "review=yes", "--reason", "unused")
	approver.run(refused, "approve", id).says("Requester: "+s.user, "Reason: unused", "DANGER DataLoss", "Plan: ", "--acknowledge DataLoss")
	approver.run(refused, "approve", id, "--yes", "-o", "json").says("DANGER DataLoss")
	terminal := approver.onTerminal("approve", id)
	terminal.Answer("Type yes to accept DataLoss", "y\n")
	terminal.Exits(refused)
	s.wantIntact(crd)
	approver.run(ok, "approve", id, "--acknowledge", "DataLoss")
	s.wantGone(crd)

	settings := s.ConfigMap(t, s.ns, "settings")
	id = s.id(awaiting, "delete", "cm/settings", "--yes", "--label", "review=yes")
	terminal = approver.onTerminal("approve", id)
	terminal.Answer("[y/N]", "n\n")
	terminal.Exits(refused)
	s.wantIntact(settings)
	terminal = approver.onTerminal("approve", id)
	terminal.Answer("[y/N]", "y\n")
	terminal.Exits(ok)
	s.wantGone(settings)
}

func shownPlan(t *testing.T, s shell) {
	first := s.ConfigMap(t, s.ns, "first", sandboxtest.Labels("app", "web"))
	terminal := s.onTerminal("delete", "cm", "-l", "app=web")
	terminal.Await("[y/N]")
	late := s.ConfigMap(t, s.ns, "late", sandboxtest.Labels("app", "web"))
	terminal.Answer("[y/N]", "y\n")
	terminal.Exits(ok)
	s.wantGone(first)

	terminal = s.onTerminal("delete", "cm/late")
	terminal.Await("[y/N]")
	dependent := s.ConfigMap(t, s.ns, "dependent", sandboxtest.OwnedBy(late, false))
	terminal.Answer("[y/N]", "y\n")
	output{t: t, out: terminal.Exits(refused)}.says("PlanStale", "dependent", "The refusal is recorded")
	s.wantIntact(late, dependent)

	id := s.id(ok, "plan", "cm/dependent", "--live")
	s.ConfigMap(t, s.ns, "one", sandboxtest.OwnedBy(dependent, false))
	s.ConfigMap(t, s.ns, "two", sandboxtest.OwnedBy(dependent, false))
	s.run(refused, "execute", id)
	s.run(ok, "get", id).says("PlanStale", s.ns+"/one", s.ns+"/two")
}

func progress(t *testing.T, s shell) {
	held := s.ConfigMap(t, s.ns, "held", sandboxtest.Finalizers(hold))
	s.ConfigMap(t, s.ns, "free")
	terminal := s.with("NO_COLOR=1").onTerminal("delete", "cm", "held", "free", "--yes")
	terminal.Await("█░░░░░░░░░░░░░░░ 1/2 Running")
	terminal.Answer("Waiting: ConfigMap "+s.ns+"/held (Finalizer)", ctrlC)
	output{t: t, out: terminal.Exits(interrupted)}.says("The deletion goes on")

	terminal = s.onTerminal("get", s.id(ok, "list"), "--wait")
	terminal.Await("/held (Finalizer)")
	s.Patch(t, held, `{"metadata":{"finalizers":null}}`)
	output{t: t, out: terminal.Exits(ok)}.says("2 deleted")
}

var forgedField = regexp.MustCompile(`(?m)^State: +Refused`)

func escapes(t *testing.T, s shell) {
	const odd = "\x1b[2J\u009b31m\u202e"
	// A role's name may hold any character.
	s.Create(t, "rbac.authorization.k8s.io/v1", "Role", s.ns, "role"+odd, sandboxtest.Labels("app", "odd"))
	s = s.with("NO_COLOR=1", "TERM=dumb")
	shown := s.onTerminal("delete", "roles", "-l", "app=odd", "--yes", "--reason", odd+"\nState:     Refused").Exits(ok)
	id, auditor := s.id(ok, "list"), s.in(deletion.GroupAuditors)
	for _, args := range [][]string{
		{"get", id, "--plan"}, {"get", id, "-o", "json"}, {"get", id, "-o", "yaml"}, {"list", "-n", s.ns, "-o", "wide"},
		{"audit", "objects", "-n", s.ns},
	} {
		shown += auditor.onTerminal(args...).Exits(ok)
	}
	if forgedField.MatchString(shown) {
		t.Errorf("a reason passes for a field:\n%s", shown)
	}
	shown += auditor.onTerminal("audit", "export", "-n", s.ns).Exits(ok) + s.onTerminal("plan", "-f", odd).Exits(mistake)
	output{t: t, out: shown}.says(`role\x1b[2J\u009b31m\u202e`).lacks("\x1b").lacks("\u009b").lacks("\u202e")
	if reason := decode[deletion.Deletion](s.run(ok, "get", id, "-o", "json")).Request.Reason; !strings.HasPrefix(reason, odd) {
		t.Errorf("JSON does not give the reason back: %q", reason)
	}
}
