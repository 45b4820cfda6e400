package ledger

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// keyName is the name of every key. It is fixed so that a public key follows from its seed alone.
const keyName = "cascade"

// maxSize keeps a forged size within what tlog's arithmetic can take.
const maxSize = 1 << 60

// Signer signs for a log.
type Signer struct {
	signer note.Signer
	key    string
}

// NewSigner makes a signer from a secret of 32 bytes.
func NewSigner(seed []byte) (*Signer, error) {
	if len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("a ledger key has %d bytes, not %d", ed25519.SeedSize, len(seed))
	}
	private, public, err := note.GenerateKey(bytes.NewReader(seed), keyName)
	if err != nil {
		return nil, err
	}
	signer, err := note.NewSigner(private)
	if err != nil {
		return nil, err
	}
	return &Signer{signer: signer, key: public}, nil
}

// Key returns the public key, in the signed-note format.
func (s *Signer) Key() string { return s.key }

// CheckKey reports whether text is a public key.
func CheckKey(text string) error {
	if _, err := note.NewVerifier(text); err != nil {
		// The text is not repeated, since it may be a secret key given by mistake.
		return errors.New("not a public key, which looks like cascade+1a2b3c4d+AbCd…")
	}
	return nil
}

// OriginOf names the log that began with this key. The name outlasts the key.
func OriginOf(firstKey string) string {
	sum := sha256.Sum256([]byte(firstKey))
	return fmt.Sprintf("%s/%x", keyName, sum[:16])
}

// Checkpoint is the head of a log at one size.
type Checkpoint struct {
	Origin string
	Size   int64
	Root   Hash
}

func (c Checkpoint) text() string { return fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.Size, c.Root) }

// Sign returns the checkpoint as a signed note. Signing it again gives the same bytes.
func (s *Signer) Sign(c Checkpoint) (string, error) { return sign(c.text(), s) }

// SignSavedPlan signs the SHA-256 of a saved plan, which is in no log. Signing it again gives the same bytes.
func (s *Signer) SignSavedPlan(digest []byte) (string, error) {
	return sign(fmt.Sprintf("cascade saved plan v1\n%x\n", digest), s)
}

// OpenCheckpoint reads a checkpoint that one of the keys has signed.
func OpenCheckpoint(signed string, keys ...string) (Checkpoint, error) {
	text, err := open(signed, keys...)
	if err != nil {
		return Checkpoint{}, fmt.Errorf("the checkpoint %w", err)
	}
	if lines := strings.Split(text, "\n"); len(lines) == 4 {
		size, sizeErr := strconv.ParseInt(lines[1], 10, 64)
		root, rootErr := parseHash(lines[2])
		if sizeErr == nil && rootErr == nil && size > 0 && size < maxSize {
			return Checkpoint{Origin: lines[0], Size: size, Root: root}, nil
		}
	}
	return Checkpoint{}, errors.New("the signed note is not a checkpoint")
}

func sign(text string, by ...*Signer) (string, error) {
	signers := make([]note.Signer, len(by))
	for i, s := range by {
		signers[i] = s.signer
	}
	signed, err := note.Sign(&note.Note{Text: text}, signers...)
	return string(signed), err
}

// open returns the text of a note that one of the keys has signed. Its errors continue a sentence about the note.
func open(signed string, keys ...string) (string, error) {
	var verifiers []note.Verifier
	seen := map[string]bool{}
	for _, key := range keys {
		verifier, err := note.NewVerifier(key)
		if err != nil {
			return "", fmt.Errorf("cannot be checked, because %.80q is not a public key", key)
		}
		if !seen[key] {
			seen[key], verifiers = true, append(verifiers, verifier)
		}
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifiers...))
	if _, unknown := errors.AsType[*note.UnverifiedNoteError](err); unknown {
		return "", errors.New("is not signed by a trusted key")
	}
	if err != nil {
		return "", fmt.Errorf("is damaged: %w", err)
	}
	for _, signature := range opened.Sigs {
		if _, err := base64.StdEncoding.Strict().DecodeString(signature.Base64); err != nil {
			return "", fmt.Errorf("is damaged: %w", err)
		}
	}
	return opened.Text, nil
}
