package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/keys"
)

// newInitKeysCommand is the chart's init container. A template cannot make the keys: rendered again, it would make others.
func newInitKeysCommand() *cobra.Command {
	var kubeconfig string
	cmd := &cobra.Command{
		Use:    "init-keys NAMESPACE/SECRET FOLDER",
		Short:  "Copy the keys from a Secret to a folder, first making the Secret if there is none",
		Args:   cobra.ExactArgs(2),
		Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			namespace, name, _ := strings.Cut(args[0], "/")
			if namespace == "" || name == "" {
				return errors.New("name the Secret as NAMESPACE/SECRET")
			}
			configs, err := kube.LoadConfigs(kubeconfig, nil)
			if err != nil {
				return err
			}
			home, err := cluster.New(configs[0].Name, configs[0].Config, cluster.Options{})
			if err != nil {
				return err
			}
			fresh := &corev1.Secret{Data: keys.NewFiles(), ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: name, Labels: map[string]string{deletion.ProtectLabel: "true"},
			}}
			files, err := home.EnsureSecret(cmd.Context(), fresh)
			if err != nil {
				return fmt.Errorf("the Secret %s: %w", args[0], err)
			}
			for file := range fresh.Data {
				if files[file] == nil {
					return fmt.Errorf("the Secret %s lacks %s", args[0], file)
				}
				if err := os.WriteFile(filepath.Join(args[1], file), files[file], 0o600); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "(default: the pod's own credentials)")
	return cmd
}
