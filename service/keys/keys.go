// Package keys keeps Cascade's secret keys in a folder, one file each, holding 32 random bytes in base64.
package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The names of the keys. Each is kept in a file of that name with the ending .key.
const (
	Token    = "token"
	Ledger   = "ledger"
	Snapshot = "snapshot"
)

const size = 32

// Keys are the secrets of one installation. All replicas must share them.
type Keys struct {
	// Token signs local tokens.
	Token ed25519.PrivateKey
	// Ledger is the seed of the key that signs checkpoints.
	Ledger []byte
	// Snapshot encrypts snapshots.
	Snapshot []byte
}

// Load reads the keys in dir, and makes those that are missing.
func Load(dir string) (*Keys, error) {
	token, err := readOrMake(dir, Token)
	if err != nil {
		return nil, err
	}
	keys := &Keys{Token: ed25519.NewKeyFromSeed(token)}
	if keys.Ledger, err = readOrMake(dir, Ledger); err != nil {
		return nil, err
	}
	if keys.Snapshot, err = readOrMake(dir, Snapshot); err != nil {
		return nil, err
	}
	return keys, nil
}

// Read reads one key, and never makes it.
func Read(dir, name string) ([]byte, error) {
	text, err := os.ReadFile(path(dir, name))
	if err != nil {
		return nil, fmt.Errorf("read the %s key: %w", name, err)
	}
	key, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(text))
	if err != nil || len(key) != size {
		return nil, fmt.Errorf("%s must hold %d bytes in base64", path(dir, name), size)
	}
	return key, nil
}

// Fingerprint identifies a key without revealing it.
func Fingerprint(key []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(append([]byte("cascade key fingerprint\n"), key...)))
}

func readOrMake(dir, name string) ([]byte, error) {
	key, err := Read(dir, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := create(dir, name); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("make the %s key: %w", name, err)
	}
	return Read(dir, name)
}

func create(dir, name string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "."+name+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(newKeyFile())
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	// A link fails if the name exists, so processes that start together agree on one key.
	return os.Link(file.Name(), path(dir, name))
}

func newKeyFile() []byte {
	key := make([]byte, size)
	rand.Read(key)
	return fmt.Appendln(nil, base64.StdEncoding.EncodeToString(key))
}

// NewFiles returns the content of a new key folder, by file name.
func NewFiles() map[string][]byte {
	return map[string][]byte{path("", Token): newKeyFile(), path("", Ledger): newKeyFile(), path("", Snapshot): newKeyFile()}
}

func path(dir, name string) string { return filepath.Join(dir, name+".key") }
