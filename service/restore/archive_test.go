package restore

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/store/storetest"
)

const smallChunk = 16 << 10

func vault(key byte, deletionID string) *Vault {
	return storetest.Must(NewVault(storetest.Seed(key), deletionID))
}

func pack(t *testing.T, room int, snapshots ...snapshot) (*packer, [][]byte) {
	t.Helper()
	p := &packer{room: room, cutAt: smallChunk}
	for _, s := range snapshots {
		storetest.Check(t, p.add(s))
	}
	return p, storetest.Must(p.seal(vault(1, "d")))
}

func sized(uid string, size int) snapshot {
	return snapshot{UID: types.UID(uid), APIVersion: "v1", Object: fmt.Appendf(nil, `"%s"`, strings.Repeat("x", size-2))}
}

func TestOnlyUntouchedChunksOpen(t *testing.T) {
	a, b, c := sized("a", smallChunk), sized("b", smallChunk), snapshot{UID: "c", Omitted: unreadable}
	_, chunks := pack(t, maxKept, a, b, c)
	if size := len(bytes.Join(chunks, nil)); len(chunks) != 3 || size > smallChunk/10 {
		t.Fatalf("got %d chunks of %d bytes, want 3 that are compressed", len(chunks), size)
	}
	if got := storetest.Must(vault(1, "d").Open(chunks)).snapshots; !cmp.Equal(got, map[types.UID]snapshot{"a": a, "b": b, "c": c}) {
		t.Error("the snapshots came back changed")
	}

	flipped := slices.Clone(chunks[1])
	flipped[len(flipped)/2] ^= 1
	for name, c := range map[string]struct {
		vault  *Vault
		chunks [][]byte
	}{
		"another key":      {vault(2, "d"), chunks},
		"another deletion": {vault(1, "e"), chunks},
		"a changed bit":    {vault(1, "d"), [][]byte{chunks[0], flipped, chunks[2]}},
		"swapped chunks":   {vault(1, "d"), [][]byte{chunks[1], chunks[0], chunks[2]}},
		"a cut tail":       {vault(1, "d"), chunks[:2]},
		"an empty chunk":   {vault(1, "d"), [][]byte{{}}},
		"no chunks":        {vault(1, "d"), nil},
	} {
		if _, err := c.vault.Open(c.chunks); err == nil {
			t.Errorf("it opens with %s", name)
		}
	}
}

func TestNothingKeptStillOpens(t *testing.T) {
	_, chunks := pack(t, maxKept)
	if archive, err := vault(1, "d").Open(chunks); err != nil || len(archive.snapshots) != 0 {
		t.Errorf("got %v, %v", archive, err)
	}
}

func TestWhatDoesNotFitIsOmitted(t *testing.T) {
	p, chunks := pack(t, 100, sized("a", 60), sized("b", 60), sized("c", 40))
	got := storetest.Must(vault(1, "d").Open(chunks)).snapshots
	if p.objects != 2 || got["b"].Omitted != tooLarge || got["b"].Object != nil || got["c"].Object == nil {
		t.Errorf("kept %d: %v", p.objects, got)
	}
}

func TestAMarkNeedsTheKey(t *testing.T) {
	marks := []string{vault(1, "d").mark("a"), vault(1, "d").mark("b"), vault(2, "d").mark("a"), vault(1, "d").mark("a")}
	if slices.Sort(marks); len(slices.Compact(marks)) != 3 {
		t.Errorf("got %q, want only the first and last alike", marks)
	}
}
