package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/cascade/cascade/service/external/webhook"
	"github.com/cascade/cascade/service/keys"
)

func newAdmissionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "admission",
		Short: "Have a cluster show Cascade every deletion",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newManifestCommand())
	return cmd
}

func newManifestCommand() *cobra.Command {
	var (
		dirs                        folders
		address, cluster, namespace string
	)
	cmd := &cobra.Command{
		Use:   "manifest --url https://HOST:PORT",
		Short: "Print the webhook configuration that sends a cluster's reviews to serve --admission-listen",
		Long: `Print the webhook configuration that sends a cluster's reviews to serve --admission-listen.

It holds a secret that is derived from the server's keys, so do not commit it. The Helm chart needs none of this.`,
		Example: "  cascade admission manifest --url https://cascade.example.com:8443 | kubectl apply -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			address = strings.TrimSuffix(address, "/")
			if parsed, err := url.Parse(address); err != nil || parsed.Hostname() == "" || address != "https://"+parsed.Host {
				return fmt.Errorf("--url: %q is not https://HOST:PORT", address)
			}
			if len(validation.IsDNS1123Label(namespace)) > 0 {
				return fmt.Errorf("--namespace: %q is not a namespace's name", namespace)
			}
			dir, err := dirs.keyDir()
			if err != nil {
				return err
			}
			// New keys would give a manifest that no server answers to.
			key, err := keys.Read(dir, keys.Snapshot)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%w; start the server once, and give its --data-dir or --key-dir", err)
			}
			if err != nil {
				return err
			}
			identity, err := webhook.NewIdentity(key)
			if err != nil {
				return err
			}
			text, err := yaml.Marshal(identity.Configuration(cluster, webhook.Address{URL: address, Namespace: namespace}))
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
	dirs.bind(cmd.Flags())
	cmd.Flags().StringVar(&address, "url", "", "where the API server reaches --admission-listen")
	cmd.Flags().StringVar(&cluster, "cluster", "default", "the cluster's name, as cascade clusters lists it")
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "cascade", "Cascade's own namespace, which its absence never locks")
	return cmd
}
