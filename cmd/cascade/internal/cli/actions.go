package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/session"
	"github.com/cascade/cascade/service/deletion"
)

func newApproveCommand() *cobra.Command {
	var (
		request deletion.DecisionRequest
		running runFlags
	)
	c := connection{formats: deletionFormats}
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Let someone else's deletion run",
		Long: `Show who asked for a deletion, why, and its plan. Then ask, and let it run.

With --yes or no terminal, --acknowledge must name each danger.
` + exitStatusHelp,
		Example: `  cascade list --state AwaitingApproval
  cascade approve ID --reason "Agreed in OPS-142"`,
		Args:              oneID,
		ValidArgsFunction: c.completeIDs(deletion.StateAwaitingApproval),
	}
	bindReason(cmd, &request.Reason)
	running.bind(cmd)
	return c.command(cmd, func(ctx context.Context, s *session.Session, args []string) error {
		run, err := running.read()
		if err != nil {
			return err
		}
		return s.Approve(ctx, args[0], request, run)
	})
}

func newRejectCommand() *cobra.Command {
	var request deletion.DecisionRequest
	c := connection{formats: deletionFormats}
	cmd := &cobra.Command{
		Use:               "reject ID",
		Short:             "Refuse someone else's deletion",
		Args:              oneID,
		ValidArgsFunction: c.completeIDs(deletion.StateAwaitingApproval),
	}
	bindReason(cmd, &request.Reason)
	return c.command(cmd, func(ctx context.Context, s *session.Session, args []string) error {
		d, err := s.Client.Reject(ctx, args[0], request)
		if err != nil {
			return err
		}
		return s.Acted(ctx, d, "Rejected. Nothing was deleted.")
	})
}

func newCancelCommand() *cobra.Command {
	var request deletion.DecisionRequest
	c := connection{formats: deletionFormats}
	cmd := &cobra.Command{
		Use:               "cancel ID",
		Short:             "Stop a deletion; what the cluster has begun goes on",
		Args:              oneID,
		ValidArgsFunction: c.completeIDs(deletion.StateAwaitingApproval, deletion.StateRunning, deletion.StateBlocked),
	}
	bindReason(cmd, &request.Reason)
	return c.command(cmd, func(ctx context.Context, s *session.Session, args []string) error {
		d, err := s.Client.Cancel(ctx, args[0], request)
		switch {
		case err != nil:
			return err
		case d.StartedAt == nil:
			return s.Acted(ctx, d, "Cancelled. Nothing was deleted.")
		}
		return s.Acted(ctx, d, "Cancelled. Cascade deletes no more, and what the cluster has begun goes on.")
	})
}

func newUnblockCommand() *cobra.Command {
	var request deletion.UnblockRequest
	c := connection{formats: deletionFormats}
	cmd := &cobra.Command{
		Use:   "unblock ID --uid UID (--finalizer NAME | --force) --reason WHY",
		Short: "Remove a finalizer, or end a pod, that blocks a deletion",
		Long: `Remove one finalizer from a blocker, or end a pod that waits for its kubelet.

Whatever the finalizer or the kubelet was to clean up is then left as it is.
get shows this command for each blocker.`,
		Args:              oneID,
		ValidArgsFunction: c.completeIDs(deletion.StateRunning, deletion.StateBlocked),
	}
	cmd.Flags().StringVar((*string)(&request.UID), "uid", "", "the UID of the object that is held up")
	cmd.Flags().StringVar(&request.Finalizer, "finalizer", "", "the finalizer to remove")
	cmd.Flags().BoolVar(&request.Force, "force", false, "end a pod without waiting for its kubelet")
	bindReason(cmd, &request.Reason)
	return c.command(cmd, func(ctx context.Context, s *session.Session, args []string) error {
		if request.UID == "" || request.Reason == "" || request.Force == (request.Finalizer != "") {
			return errors.New("unblock needs --uid, --reason, and either --finalizer or --force")
		}
		d, err := s.Client.Unblock(ctx, args[0], request)
		if err != nil {
			return err
		}
		return s.Acted(ctx, d, "The blocker is cleared.")
	})
}

func newReplayCommand() *cobra.Command {
	var request deletion.ReplayRequest
	c := connection{formats: deletionFormats}
	cmd := &cobra.Command{
		Use:               "replay ID",
		Short:             "Plan a recorded request again; execute runs the new plan",
		Example:           "  cascade replay ID --cluster production",
		Args:              oneID,
		ValidArgsFunction: c.completeIDs(""),
	}
	cmd.Flags().StringVar(&request.Cluster, "cluster", "", "one of the server's clusters (default: that of the recorded request)")
	completeFlag(cmd, "cluster", c.completeClusters)
	return c.command(cmd, func(ctx context.Context, s *session.Session, args []string) error {
		d, err := s.Client.Replay(ctx, args[0], request)
		if err != nil {
			return err
		}
		return s.ShowPlan(ctx, d)
	})
}

func newRestoreCommand() *cobra.Command {
	var request deletion.RestoreRequest
	c := connection{formats: plainFormats}
	cmd := &cobra.Command{
		Use:   "restore ID",
		Short: "Re-create what a deletion removed",
		Long: `Re-create what a deletion removed, from its snapshots. It overwrites nothing, and
brings back objects, never the data on a disk.

It waits for the end, and the restore goes on if it is stopped. The exit status is 5
if anything is left undone: each Failed line says what to do.`,
		Args:              oneID,
		ValidArgsFunction: c.completeIDs(""),
	}
	(*dryRun)(&request.DryRun).bind(cmd, "only say what would come back")
	cmd.Flags().BoolVar(&request.Batch, "batch", false, "restore every deletion of the same burst too, such as all of a helm uninstall")
	bindReason(cmd, &request.Reason)
	return c.command(cmd, func(ctx context.Context, s *session.Session, args []string) error {
		return s.Restore(ctx, args[0], request)
	})
}

func newEraseSnapshotsCommand() *cobra.Command {
	var yes bool
	c := connection{formats: deletionFormats}
	cmd := &cobra.Command{
		Use:               "erase-snapshots ID",
		Short:             "Erase for good what restore would need",
		Args:              oneID,
		ValidArgsFunction: c.completeIDs(""),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return c.command(cmd, func(ctx context.Context, s *session.Session, args []string) error {
		return s.EraseSnapshots(ctx, args[0], yes)
	})
}
