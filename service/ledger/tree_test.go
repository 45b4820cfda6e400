package ledger_test

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/service/ledger"
	st "github.com/cascade/cascade/store/storetest"
)

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, mention string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), mention) {
		t.Errorf("got the error %v, want one that says %q", err, mention)
	}
}

// log is a log in memory.
type log struct {
	ledger.Tree
	entries [][]byte
	nodes   map[int64][]byte
}

func (l *log) add(data []byte) {
	if l.nodes == nil {
		l.nodes = map[int64][]byte{}
	}
	l.nodes[int64(len(l.entries))] = l.Append(ledger.Leaf(data))
	l.entries = append(l.entries, data)
}

func (l *log) prover() ledger.Nodes {
	return func([]int64) (map[int64][]byte, error) { return l.nodes, nil }
}

func (l *log) head() ledger.Checkpoint {
	return ledger.Checkpoint{Origin: ledger.OriginOf(st.Signer(1).Key()), Size: l.Size(), Root: l.Root()}
}

// The vectors are those that Certificate Transparency's implementations of RFC 6962 share.
func TestRootsMatchKnownVectors(t *testing.T) {
	var l log
	root := func() string { return hex.EncodeToString(new(l.Root())[:]) }
	equal(t, "the empty tree", root(), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
	for _, test := range []struct{ leaf, root string }{
		{"", "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d"},
		{"00", "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125"},
		{"10", "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77"},
		{"2021", "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7"},
		{"3031", "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4"},
		{"40414243", "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef"},
		{"5051525354555657", "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c"},
		{"606162636465666768696a6b6c6d6e6f", "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"},
	} {
		l.add(st.Must(hex.DecodeString(test.leaf)))
		equal(t, "after "+test.leaf, root(), test.root)
	}
}

func TestProofsHoldAtEverySizeAndFailWhenDamaged(t *testing.T) {
	var l log
	var heads []ledger.Checkpoint
	for n := range 40 {
		l.add([]byte(strconv.Itoa(n)))
		head := l.head()
		heads = append(heads, head)
		equal(t, "the root from the stored edge", st.Must(ledger.ParseTree(l.Size(), l.Edge())).Root(), head.Root)
		for i, older := range heads {
			index := int64(i)
			for _, test := range []struct {
				proof []string
				check func([]string) error
			}{
				{st.Must(l.prover().ProveInclusion(index, head.Size)), func(p []string) error { return ledger.CheckInclusion(head, index, l.entries[i], p) }},
				{st.Must(l.prover().ProveConsistency(older.Size, head.Size)), func(p []string) error { return ledger.CheckConsistency(older, head, p) }},
			} {
				st.Check(t, test.check(test.proof))
				wantError(t, test.check(append(slices.Clone(test.proof), head.Root.String())), "invalid")
				for j := range test.proof {
					wantError(t, test.check(slices.Replace(slices.Clone(test.proof), j, j+1, head.Root.String())), "invalid")
				}
			}
		}
	}
}

func TestLostHashesAndAShortEdgeAreErrors(t *testing.T) {
	var l log
	for range 3 {
		l.add(nil)
	}
	_, err := ledger.ParseTree(3, l.Edge()[:32])
	wantError(t, err, "not the edge")
	delete(l.nodes, 1)
	_, err = l.prover().ProveInclusion(2, 3)
	wantError(t, err, "entry 1")
}
