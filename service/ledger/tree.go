package ledger

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cascade/cascade/service/deletion"
)

// Hash is a node of the tree.
type Hash = tlog.Hash

// Leaf hashes an entry's bytes.
func Leaf(data []byte) Hash { return tlog.RecordHash(data) }

// Tree is the right edge of a Merkle tree: all that is needed to append to it and to find its root.
// The zero value is the empty tree.
type Tree struct {
	size int64
	edge []Hash // The roots of its complete subtrees, largest first.
}

// ParseTree is the reverse of Size and Edge.
func ParseTree(size int64, edge []byte) (*Tree, error) {
	if size < 0 || len(edge) != bits.OnesCount64(uint64(size))*tlog.HashSize {
		return nil, fmt.Errorf("%d bytes are not the edge of a tree of %d entries", len(edge), size)
	}
	t := &Tree{size: size}
	for hash := range slices.Chunk(edge, tlog.HashSize) {
		t.edge = append(t.edge, Hash(hash))
	}
	return t, nil
}

// Size is the number of entries.
func (t *Tree) Size() int64 { return t.size }

// Edge returns the roots of the complete subtrees, largest first.
func (t *Tree) Edge() []byte {
	edge := make([]byte, 0, len(t.edge)*tlog.HashSize)
	for _, hash := range t.edge {
		edge = append(edge, hash[:]...)
	}
	return edge
}

// Append adds a leaf. It returns the nodes to keep with that entry: the leaf, then each subtree that it completes.
func (t *Tree) Append(leaf Hash) (nodes []byte) {
	top := leaf
	nodes = append(nodes, top[:]...)
	for range bits.TrailingZeros64(uint64(t.size + 1)) {
		last := len(t.edge) - 1
		top, t.edge = tlog.NodeHash(t.edge[last], top), t.edge[:last]
		nodes = append(nodes, top[:]...)
	}
	t.size, t.edge = t.size+1, append(t.edge, top)
	return nodes
}

// Root is the tree's RFC 6962 hash.
func (t *Tree) Root() Hash {
	if t.size == 0 {
		root, _ := tlog.TreeHash(0, nil) // It reads nothing, and so cannot fail.
		return root
	}
	root := t.edge[len(t.edge)-1]
	for _, left := range slices.Backward(t.edge[:len(t.edge)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return root
}

// Nodes returns, by entry index, what Append returned for those entries.
type Nodes func(entries []int64) (map[int64][]byte, error)

// ReadHashes implements tlog.HashReader.
func (read Nodes) ReadHashes(indexes []int64) ([]Hash, error) {
	entries, levels := make([]int64, len(indexes)), make([]int, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		entries[i], levels[i] = (n+1)<<level-1, level
	}
	nodes, err := read(entries)
	if err != nil {
		return nil, err
	}
	hashes := make([]Hash, len(indexes))
	for i, entry := range entries {
		if len(nodes[entry]) < (levels[i]+1)*tlog.HashSize {
			return nil, deletion.Errorf(deletion.CodeInternal, "The audit log has lost the hashes of entry %d.", entry)
		}
		copy(hashes[i][:], nodes[entry][levels[i]*tlog.HashSize:])
	}
	return hashes, nil
}

// ProveInclusion proves that an entry is in the tree of that size.
func (read Nodes) ProveInclusion(index, size int64) ([]string, error) {
	proof, err := tlog.ProveRecord(size, index, read)
	return formatProof(proof), err
}

// ProveConsistency proves that the tree of size to extends the tree of size from.
func (read Nodes) ProveConsistency(from, to int64) ([]string, error) {
	proof, err := tlog.ProveTree(to, from, read)
	return formatProof(proof), err
}

// Includes reports whether the tree under a checkpoint holds each leaf at its index. It reads once.
func (read Nodes) Includes(c Checkpoint, leaves map[int64]Hash) (bool, error) {
	var needed []int64
	collect := Nodes(func(entries []int64) (map[int64][]byte, error) {
		needed = append(needed, entries...)
		return nil, errors.ErrUnsupported // This pass only learns what the proofs will ask for.
	})
	for index := range leaves {
		_, _ = tlog.ProveRecord(c.Size, index, collect)
	}
	slices.Sort(needed)
	nodes, err := read(slices.Compact(needed))
	if err != nil {
		return false, err
	}
	fetched := Nodes(func([]int64) (map[int64][]byte, error) { return nodes, nil })
	for index, leaf := range leaves {
		if proof, err := tlog.ProveRecord(c.Size, index, fetched); err != nil || tlog.CheckRecord(proof, c.Size, c.Root, index, leaf) != nil {
			return false, nil
		}
	}
	return true, nil
}

// CheckInclusion checks that data is the entry at index under a checkpoint.
func CheckInclusion(c Checkpoint, index int64, data []byte, proof []string) error {
	hashes, err := parseProof(proof)
	if err != nil {
		return err
	}
	return tlog.CheckRecord(hashes, c.Size, c.Root, index, Leaf(data))
}

// CheckConsistency checks that the log under newer holds all that it held under older.
func CheckConsistency(older, newer Checkpoint, proof []string) error {
	hashes, err := parseProof(proof)
	if err != nil {
		return err
	}
	return tlog.CheckTree(hashes, newer.Size, newer.Root, older.Size, older.Root)
}

func formatProof(hashes []Hash) []string {
	proof := make([]string, len(hashes))
	for i, hash := range hashes {
		proof[i] = hash.String()
	}
	return proof
}

func parseProof(proof []string) (hashes []Hash, err error) {
	hashes = make([]Hash, len(proof))
	for i, text := range proof {
		if hashes[i], err = parseHash(text); err != nil {
			return nil, err
		}
	}
	return hashes, nil
}

// parseHash, unlike tlog's, takes only one spelling of a hash.
func parseHash(text string) (Hash, error) {
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(raw) != tlog.HashSize || Hash(raw).String() != text {
		return Hash{}, fmt.Errorf("%.60q is not a hash in base64", text)
	}
	return Hash(raw), nil
}
