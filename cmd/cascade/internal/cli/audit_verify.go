package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/terminal"
	"github.com/cascade/cascade/service/keys"
	"github.com/cascade/cascade/service/ledger"
	"github.com/cascade/cascade/store"
)

// verification holds the flags of cascade audit verify.
type verification struct {
	folders
	connection
	database        string
	receipt, export string
	exportIndex     int64
	key, since      string
	// typed names the flags that were on the command line, which win over variables.
	typed []string
}

func newAuditVerifyCommand() *cobra.Command {
	var v verification
	cmd := &cobra.Command{
		Use:   "verify (--database URL | --server URL | --receipt FILE | --export FILE --server URL)",
		Short: "Check a database, a server, a receipt or an export against the signed log",
		Long: "Check a database, a server, a receipt or an export against the signed log, and name the first entry or row that is wrong.\n" +
			"It trusts only one public key, from --key or from the data folder, and the checkpoint that --since names.\n" +
			"With --data-dir alone, it checks the SQLite database in that folder.",
		Example: `  cascade audit verify --database "$URL" --key "$KEY" --since last-quarter.checkpoint
  cascade audit verify --receipt receipt.json --key "$KEY"
  cascade audit verify --export prod.csv --server https://cascade.example.com --key "$KEY"`,
		Args: cobra.NoArgs,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range []string{"receipt", "export", "database", "server", "key", "data-dir", "key-dir", "since"} {
				if flag := cmd.Flags().Lookup(name); !flag.Changed {
					continue
				} else if flag.Value.String() == "" && name != "database" { // An unset variable must not weaken the check.
					return fmt.Errorf("--%s must not be empty", name)
				}
				v.typed = append(v.typed, name)
			}
			return cmd.Root().PersistentPreRunE(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			check, err := v.choose()
			if err != nil {
				return err
			}
			trust, err := v.trust()
			if err != nil {
				return err
			}
			screen := terminal.Open(cmd.ErrOrStderr())
			progress := meter{screen: screen, live: screen.Live()}
			verdict, err := check(cmd.Context(), trust, progress.show)
			progress.live.Clear()
			if err != nil {
				return fmt.Errorf("not verified: %w", err)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), verdict)
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&v.database, "database", "", "postgres:// URL of the database to check; a role that can only read is enough")
	flags.StringVar(&v.server, "server", "", "URL of the server to check, or to read the log from for --export")
	flags.StringVar(&v.token, "token", "", "an auditor's bearer token, for --server")
	flags.StringVar(&v.authority, "certificate-authority", "", "file of certificates to trust for the server")
	flags.StringVar(&v.receipt, "receipt", "", "receipt file to check, offline")
	flags.StringVar(&v.export, "export", "", "export file to check, as it was downloaded")
	flags.Int64Var(&v.exportIndex, "export-index", 0, "the log entry that records the export; needed only for a file with no rows")
	flags.StringVar(&v.key, "key", "", "a public key of the log, past or present (default: that of ledger.key in the data folder)")
	v.bind(flags)
	flags.StringVar(&v.since, "since", "", "file with an earlier checkpoint, which the log must still contain")
	return cmd
}

func (v *verification) wasTyped(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(v.typed, name) })
}

// choose picks what to verify. Variables count only when the command line names nothing.
func (v *verification) choose() (verifyFunc, error) {
	receipt, export, database, server := v.receipt != "", v.export != "", v.database != "", v.server != ""
	if v.wasTyped("receipt", "export", "database", "server") {
		receipt, export, database, server = v.wasTyped("receipt"), v.wasTyped("export"), v.wasTyped("database"), v.wasTyped("server")
	} else if v.holdsSQLite() && (v.wasTyped("data-dir") || !receipt && !export && !server) {
		return v.verifyDatabase, nil
	}
	switch {
	case receipt && !export && !database && !server:
		return v.verifyReceipt, nil
	case export && !receipt && !database:
		return v.verifyExport, nil
	case database && !receipt && !export && !server:
		return v.verifyDatabase, nil
	case server && !receipt && !database:
		return v.verifyServer, nil
	}
	return nil, errors.New("give just one of --database, --server, --receipt and --export, or a --data-dir that holds a SQLite database")
}

func (v *verification) holdsSQLite() bool {
	dir, err := v.dataDir()
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, store.SQLiteFile))
	}
	return err == nil && v.database == ""
}

var lineEnd = regexp.MustCompile(`[ \t\r]+\n`)

func (v *verification) trust() (trust ledger.Trust, err error) {
	if trust.Key, err = v.trustedKey(); err != nil || v.since == "" {
		return trust, err
	}
	text, err := readSaved(v.since)
	if err != nil {
		return trust, fmt.Errorf("--since: %w", err)
	}
	// Editors and shells change how lines end, which a signature would not forgive.
	trust.Since = strings.TrimSpace(lineEnd.ReplaceAllString(string(text), "\n")) + "\n"
	return trust, nil
}

// trustedKey never falls back on what the log says is its key: a forged log would bring its own.
func (v *verification) trustedKey() (string, error) {
	if v.key != "" && (v.wasTyped("key") || !v.wasTyped("data-dir", "key-dir")) {
		key := strings.TrimSpace(v.key)
		if err := ledger.CheckKey(key); err != nil {
			return "", fmt.Errorf("--key: %w", err)
		}
		return key, nil
	}
	dir, err := v.keyDir()
	if err != nil {
		return "", err
	}
	signer, err := readSigner(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s holds no ledger.key: give --key, with the public key that cascade audit keys printed while you trusted the server", dir)
	}
	if err != nil {
		return "", err
	}
	return signer.Key(), nil
}

func readSigner(dir string) (*ledger.Signer, error) {
	seed, err := keys.Read(dir, keys.Ledger)
	if err != nil {
		return nil, err
	}
	return ledger.NewSigner(seed)
}
