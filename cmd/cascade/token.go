package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/service/keys"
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
	return cmd
}
