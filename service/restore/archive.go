// Package restore keeps encrypted copies of what a deletion removes, and makes the objects again from them.
//
// Capture runs before the first DELETE, and Run is one restore. What is kept (omit.go), in what order it returns
// (order.go) and what is changed in it (clean.go, volume.go) is decided without I/O.
//
// The copies are JSON lines, cut into chunks that are each compressed with DEFLATE and sealed with AES-256-GCM. The key
// is derived for the deletion by HKDF, and each chunk is bound to its number and to the number of chunks, so that none
// can be moved, dropped or lent to another deletion.
package restore

import (
	"bytes"
	"compress/flate"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Vault holds the keys of one deletion.
type Vault struct {
	deletionID string
	aead       cipher.AEAD
	markKey    []byte
}

// NewVault derives a deletion's keys from the installation's.
func NewVault(key []byte, deletionID string) (*Vault, error) {
	const size = 32
	if len(key) < size {
		return nil, errors.New("the snapshot key is missing or too short")
	}
	derived, err := hkdf.Key(sha256.New, key, nil, "cascade snapshots v1 "+deletionID, 2*size)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:size])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{deletionID: deletionID, aead: aead, markKey: derived[size:]}, err
}

// mark is the value by which a restore knows its own work. It cannot be guessed, or someone could make a namespace that
// passes for a restored one and be sent its Secrets.
func (v *Vault) mark(original types.UID) string {
	mac := hmac.New(sha256.New, v.markKey)
	mac.Write([]byte(original))
	return fmt.Sprintf("%s/%x", v.deletionID, mac.Sum(nil)[:16])
}

func position(chunk, chunks int) []byte { return fmt.Appendf(nil, "%d/%d", chunk, chunks) }

// snapshot is one object, or the reason why it was not kept.
type snapshot struct {
	UID        types.UID       `json:"uid"`
	APIVersion string          `json:"apiVersion,omitempty"`
	Object     json.RawMessage `json:"object,omitempty"`
	Omitted    omission        `json:"omitted,omitempty"`
}

// A compressor takes a megabyte to make, which would be most of the cost of keeping one object.
var compressors = sync.Pool{New: func() any {
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // Only a bad level fails.
	return compressor
}}

// packer compresses snapshots as they come. It is safe for concurrent use.
type packer struct {
	// room is how much more JSON of objects it takes.
	room int
	// cutAt is the JSON after which a chunk ends.
	cutAt int

	mu      sync.Mutex
	pending bytes.Buffer
	chunks  [][]byte
	objects int
}

func (p *packer) add(s snapshot) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(s.Object) > p.room {
		s = snapshot{UID: s.UID, Omitted: tooLarge}
	}
	if s.Object != nil {
		p.room, p.objects = p.room-len(s.Object), p.objects+1
	}
	if err := json.NewEncoder(&p.pending).Encode(s); err != nil || p.pending.Len() < p.cutAt {
		return err
	}
	return p.cut()
}

func (p *packer) cut() error {
	var chunk bytes.Buffer
	compressor := compressors.Get().(*flate.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&chunk)
	_, err := p.pending.WriteTo(compressor)
	err = errors.Join(err, compressor.Close())
	p.chunks = append(p.chunks, chunk.Bytes())
	return err
}

// seal returns at least one chunk, so that having none is never mistaken for having kept nothing.
func (p *packer) seal(v *Vault) ([][]byte, error) {
	if p.pending.Len() > 0 || len(p.chunks) == 0 {
		if err := p.cut(); err != nil {
			return nil, err
		}
	}
	for i, chunk := range p.chunks {
		p.chunks[i] = v.aead.Seal(nil, nil, chunk, position(i, len(p.chunks)))
	}
	return p.chunks, nil
}

// Archive is a deletion's snapshots, decrypted.
type Archive struct {
	vault     *Vault
	snapshots map[types.UID]snapshot
}

// Open decrypts what Capture returned.
func (v *Vault) Open(chunks [][]byte) (*Archive, error) {
	if len(chunks) == 0 {
		return nil, errors.New("there are no chunks")
	}
	archive := &Archive{vault: v, snapshots: map[types.UID]snapshot{}}
	for i, chunk := range chunks {
		compressed, err := v.aead.Open(nil, nil, chunk, position(i, len(chunks)))
		if err == nil {
			err = archive.read(flate.NewReader(bytes.NewReader(compressed)))
		}
		if err != nil {
			return nil, fmt.Errorf("chunk %d: %w", i, err)
		}
	}
	return archive, nil
}

func (a *Archive) read(chunk io.Reader) error {
	for lines := json.NewDecoder(chunk); lines.More(); {
		var s snapshot
		if err := lines.Decode(&s); err != nil {
			return err
		}
		a.snapshots[s.UID] = s
	}
	return nil
}
