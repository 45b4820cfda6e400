package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/terminal"
	"github.com/cascade/cascade/cmd/cascade/internal/cli/view"
	"github.com/cascade/cascade/service/deletion"
)

// Consent is what a person has agreed to on the command line.
type Consent struct {
	// Yes means that nothing is asked. It accepts no danger.
	Yes         bool
	Acknowledge []deletion.WarningCode
}

// confirmPlan returns nil if a plan that was just shown may be executed. Naming a saved plan by its id confirms it,
// dangers apart.
func (s *Session) confirmPlan(ctx context.Context, d *deletion.Deletion, consent Consent, named bool) error {
	objects := view.Count(d.Plan.Summary.Delete, "object") + " in the cluster " + d.Cluster
	dangers := strings.Join(view.Dangers(d.Plan, consent.Acknowledge), ",")
	switch {
	case dangers == "" && named:
		return nil
	case dangers == "":
		return s.confirm(ctx, consent.Yes, "Delete "+objects+"?")
	case consent.Yes || !s.Err.CanAsk(s.In):
		return unconfirmed("nothing was deleted: the plan has dangers, which only --acknowledge " + dangers + " accepts")
	}
	answer, err := s.Err.Ask(ctx, s.In, terminal.Alarm.Textf("Type yes to accept %s and delete %s:", dangers, objects))
	return s.judge(answer == "yes", err)
}

func (s *Session) confirm(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	if !s.Err.CanAsk(s.In) {
		return unconfirmed(fmt.Sprintf("nothing was deleted: there is no terminal on which to ask %q, so give --yes", question))
	}
	answer, err := s.Err.Ask(ctx, s.In, terminal.Bold.Text(question), terminal.Plain.Text(" [y/N]"))
	return s.judge(answer == "y" || answer == "yes", err)
}

func (s *Session) judge(agreed bool, err error) error {
	if agreed && err == nil {
		return nil
	}
	s.Err.Say("Nothing was deleted.")
	if err != nil {
		return err
	}
	return exit(ExitRefused)
}
