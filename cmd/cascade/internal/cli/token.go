package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/service/keys"
	"github.com/cascade/cascade/store"
)

func newTokenCommand() *cobra.Command {
	var (
		dirs   folders
		user   string
		groups []string
		ttl    time.Duration
	)
	cmd := &cobra.Command{
		Use:     "token --user NAME",
		Short:   "Print a local token, signed with the server's own key",
		Example: "  export CASCADE_TOKEN=$(cascade token --user alice --group shop)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if user == "" {
				return errors.New("--user is required")
			}
			dir, err := dirs.keyDir()
			if err != nil {
				return err
			}
			secrets, err := keys.Load(dir)
			if err != nil {
				return err
			}
			token, err := auth.Issue(secrets.Token, user, groups, ttl)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		},
	}
	dirs.bind(cmd.Flags())
	cmd.Flags().StringVar(&user, "user", "", "the Kubernetes user that the token stands for")
	cmd.Flags().StringArrayVar(&groups, "group", nil, "a group of that user; may be repeated")
	cmd.Flags().DurationVar(&ttl, "ttl", 12*time.Hour, "how long the token is valid")
	cmd.AddCommand(newRevokeCommand())
	return cmd
}

func newRevokeCommand() *cobra.Command {
	var (
		dirs           folders
		user, database string
	)
	cmd := &cobra.Command{
		Use:   "revoke --user NAME",
		Short: "Revoke every local token that a user has been given so far",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if user == "" {
				return errors.New("--user is required")
			}
			records, err := dirs.openExisting(cmd.Context(), database)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, records.Close()) }()
			now := time.Now()
			if err := records.RevokeTokens(cmd.Context(), user, now); err != nil {
				return err
			}
			// Tokens bear whole seconds, and the next one to be issued must work.
			time.Sleep(time.Until(now.Truncate(time.Second).Add(time.Second)))
			cmd.PrintErrf("Revoked the tokens that %q has been given so far.\n", user)
			return nil
		},
	}
	dirs.bind(cmd.Flags())
	cmd.Flags().StringVar(&user, "user", "", "the user whose tokens to revoke")
	cmd.Flags().StringVar(&database, "database", "", "postgres:// URL (default: SQLite in the data folder)")
	return cmd
}

// openExisting refuses to make a database, since no server would read it.
func (f *folders) openExisting(ctx context.Context, database string) (_ *store.Store, err error) {
	config := store.Config{URL: database}
	keyDir, err := f.keyDir()
	if err != nil {
		return nil, err
	}
	if config.Signer, err = readSigner(keyDir); err != nil {
		return nil, err
	}
	if config.DataDir, err = f.sqliteDir(database); err != nil {
		return nil, err
	}
	if _, err := store.ReadKeys(ctx, config.URL, config.DataDir); err != nil {
		return nil, err
	}
	return store.Open(ctx, config)
}
