package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// readEnvironment gives each flag that was not set the value of its variable: --data-dir has CASCADE_DATA_DIR.
func readEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag)
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Name != "help" {
			if err := flags.Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

func variableOf(flag *pflag.Flag) string {
	return "CASCADE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// folders are where an installation keeps its files.
type folders struct {
	data, keys string
}

func (f *folders) bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.data, "data-dir", "", "folder for the keys and the SQLite database (default: cascade in the user's configuration folder)")
	flags.StringVar(&f.keys, "key-dir", "", "folder for the keys, which may be read-only once they exist (default: the data folder)")
}

// dataDir never falls back on a temporary folder, where records would be lost.
func (f *folders) dataDir() (string, error) {
	if f.data != "" {
		return f.data, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("give --data-dir: %w", err)
	}
	return filepath.Join(config, "cascade"), nil
}

func (f *folders) keyDir() (string, error) {
	if dir := cmp.Or(f.keys, f.data); dir != "" {
		return dir, nil
	}
	return f.dataDir()
}

// sqliteDir is where the records are kept when no database is named.
func (f *folders) sqliteDir(database string) (string, error) {
	if database != "" {
		return "", nil
	}
	return f.dataDir()
}
