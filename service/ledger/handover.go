package ledger

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const handoverTitle = "cascade key handover v1"

func handoverText(from, to string) string { return handoverTitle + "\n" + from + "\n" + to + "\n" }

// Handover returns the note by which this key names its successor. Both sign it.
func (s *Signer) Handover(next *Signer) (string, error) {
	return sign(handoverText(s.key, next.key), s, next)
}

// chain is a log's public keys, oldest first. Each has signed the handovers to both its neighbours, so whoever trusts
// one of them may trust all.
type chain []string

func (c chain) present() string { return c[len(c)-1] }

// extend adds the key that a handover names. An empty chain begins with the key that hands over.
func (c *chain) extend(handover string) error {
	lines := strings.SplitN(handover, "\n", 4)
	if len(lines) < 4 {
		return errors.New("the handover is damaged")
	}
	from, to := lines[1], lines[2]
	for _, key := range []string{from, to} {
		text, err := open(handover, key)
		if err != nil {
			return fmt.Errorf("the handover %w", err)
		}
		if text != handoverText(from, to) {
			return errors.New("the signed note is not a handover")
		}
	}
	if len(*c) == 0 {
		*c = chain{from}
	}
	if from != c.present() || slices.Contains(*c, to) {
		return errors.New("the handover does not lead from the present key to a new one")
	}
	*c = append(*c, to)
	return nil
}

// open reads a checkpoint of this log that its present key has signed, provided that trusted is one of its keys.
func (c chain) open(signed, trusted string) (Checkpoint, error) {
	if !slices.Contains(c, trusted) {
		return Checkpoint{}, fmt.Errorf("the trusted key %s has never signed this log", trusted)
	}
	checkpoint, err := OpenCheckpoint(signed, c.present())
	if err == nil && checkpoint.Origin != OriginOf(c[0]) {
		return Checkpoint{}, errors.New("the checkpoint is of a log that began with another key")
	}
	return checkpoint, err
}
