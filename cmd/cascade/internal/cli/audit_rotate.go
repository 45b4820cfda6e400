package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cascade/cascade/service/keys"
	"github.com/cascade/cascade/service/ledger"
	"github.com/cascade/cascade/store"
)

func newAuditRotateCommand() *cobra.Command {
	var dirs folders
	var database string
	cmd := &cobra.Command{
		Use:   "rotate-key",
		Short: "Hand the audit log over to a new signing key",
		Long: "Hand the audit log over to a new signing key, which replaces ledger.key. Old checkpoints and public keys stay good.\n" +
			"A running server records nothing, and so deletes nothing, until it is restarted with the new file.\n" +
			"If it is interrupted, run it again.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			keyDir, err := dirs.keyDir()
			if err != nil {
				return err
			}
			dataDir, err := dirs.sqliteDir(database)
			if err != nil {
				return err
			}
			key, err := rotateKey(cmd.Context(), store.Config{URL: database, DataDir: dataDir}, keyDir)
			if err != nil {
				return err
			}
			cmd.PrintErrf("Rotated. Back up ledger.key in %s, and restart every replica with it. The new public key:\n", keyDir)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), key)
			return err
		},
	}
	cmd.Flags().StringVar(&database, "database", "", "postgres:// URL (default: SQLite in the data folder)")
	dirs.bind(cmd.Flags())
	return cmd
}

// rotateKey returns the new public key.
func rotateKey(ctx context.Context, config store.Config, dir string) (_ string, err error) {
	if config.Signer, err = readSigner(dir); err != nil {
		return "", err
	}
	logged, err := store.ReadKeys(ctx, config.URL, config.DataDir)
	if err != nil {
		return "", err
	}
	seed, err := keys.Next(dir, keys.Ledger)
	if err != nil {
		return "", err
	}
	next, err := ledger.NewSigner(seed)
	if err != nil {
		return "", err
	}
	if logged[len(logged)-1].Key != next.Key() { // An interrupted run may have come this far.
		records, err := store.Open(ctx, config)
		if err != nil {
			return "", err
		}
		if err := errors.Join(records.RotateKey(ctx, next), records.Close()); err != nil {
			return "", err
		}
	}
	return next.Key(), keys.Promote(dir, keys.Ledger)
}
