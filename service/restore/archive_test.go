package restore

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"runtime"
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

// shelf stands where the database would.
type shelf [][]byte

func (s *shelf) put(chunk []byte) error {
	*s = append(*s, slices.Clone(chunk))
	return nil
}

func unseal(t *testing.T, v *Vault, chunks [][]byte) (*Archive, error) {
	t.Helper()
	return v.Open(t.Context(), len(chunks), func(_ context.Context, number int) ([]byte, error) { return chunks[number], nil })
}

func pack(t *testing.T, snapshots ...snapshot) [][]byte {
	t.Helper()
	var chunks shelf
	p := &packer{vault: vault(1, "d"), cutAt: smallChunk, put: chunks.put}
	for _, s := range snapshots {
		storetest.Check(t, p.add(s))
	}
	return append(chunks, storetest.Must(p.finish()))
}

func sized(uid string, size int) snapshot {
	return snapshot{UID: types.UID(uid), APIVersion: "v1", Object: fmt.Appendf(nil, `{"data":"%s"}`, strings.Repeat("x", size))}
}

func unpack(t *testing.T, chunks [][]byte) map[types.UID]snapshot {
	t.Helper()
	archive, all := storetest.Must(unseal(t, vault(1, "d"), chunks)), map[types.UID]snapshot{}
	for uid, entry := range archive.index {
		s := snapshot{UID: uid, APIVersion: entry.apiVersion, Omitted: entry.omitted}
		if s.Omitted == "" {
			s.Object = storetest.Must(archive.content(t.Context(), uid))
		}
		all[uid] = s
	}
	return all
}

func TestOnlyUntouchedChunksOpen(t *testing.T) {
	a, b, c := sized("a", smallChunk), sized("b", smallChunk), snapshot{UID: "c", Omitted: unreadable}
	chunks := pack(t, a, b, c)
	if size := len(bytes.Join(chunks, nil)); len(chunks) != 3 || size > smallChunk/10 {
		t.Fatalf("got %d chunks of %d bytes, want 3 that are compressed", len(chunks), size)
	}
	if !cmp.Equal(unpack(t, chunks), map[types.UID]snapshot{"a": a, "b": b, "c": c}) {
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
		if _, err := unseal(t, c.vault, c.chunks); !errors.Is(err, ErrDamaged) {
			t.Errorf("with %s: got %v", name, err)
		}
	}
}

func TestNothingKeptStillOpens(t *testing.T) {
	if got := unpack(t, pack(t)); len(got) != 0 {
		t.Errorf("got %v", got)
	}
}

// The file has a chunk on each line, as 5acb11f sealed them.
func TestReleasedSnapshotsOpen(t *testing.T) {
	var chunks [][]byte
	for line := range strings.FieldsSeq(string(storetest.Must(os.ReadFile("testdata/5acb11f.chunks")))) {
		chunks = append(chunks, storetest.Must(base64.StdEncoding.DecodeString(line)))
	}
	want := map[types.UID]snapshot{"a": sized("a", 100), "b": sized("b", 100), "c": {UID: "c", Omitted: tooLarge}}
	if diff := cmp.Diff(want, unpack(t, chunks)); diff != "" || len(chunks) != 3 {
		t.Errorf("%d chunks (-want +got):\n%s", len(chunks), diff)
	}
	if _, err := unseal(t, vault(1, "d"), chunks[:2]); !errors.Is(err, ErrDamaged) {
		t.Errorf("with a cut tail: got %v", err)
	}
}

func TestALostChunkFailsTheCapture(t *testing.T) {
	full := errors.New("the disk is full")
	p := &packer{vault: vault(1, "d"), cutAt: smallChunk, put: func([]byte) error { return full }}
	lost, next := p.add(sized("a", smallChunk)), p.add(sized("b", 1))
	if _, last := p.finish(); !errors.Is(lost, full) || !errors.Is(next, full) || !errors.Is(last, full) {
		t.Errorf("got %v, then %v, then %v", lost, next, last)
	}
}

func TestAnyAmountIsKeptAndLittleOfItHeld(t *testing.T) {
	const objects, size, mostHeld = 260, 1 << 20, 32 << 20
	mustHoldLittle := func(when string) {
		var memory runtime.MemStats
		runtime.GC()
		if runtime.ReadMemStats(&memory); memory.HeapAlloc > mostHeld {
			t.Errorf("%d MiB are held %s", memory.HeapAlloc>>20, when)
		}
	}
	var chunks shelf
	p := &packer{vault: vault(1, "d"), cutAt: chunkSize, put: chunks.put}
	for i := range objects {
		storetest.Check(t, p.add(sized(fmt.Sprint(i), size)))
	}
	mustHoldLittle("before the last chunk")
	chunks = append(chunks, storetest.Must(p.finish()))
	archive := storetest.Must(unseal(t, vault(1, "d"), chunks))
	mustHoldLittle("by the open archive")
	for i := 0; i < objects; i += 5 {
		if want := sized(fmt.Sprint(i), size); !bytes.Equal(storetest.Must(archive.content(t.Context(), want.UID)), want.Object) {
			t.Fatalf("object %d came back changed", i)
		}
	}
	mustHoldLittle("after reading")
	if p.objects != objects || len(archive.index) != objects {
		t.Errorf("%d objects were kept and %d found, want %d", p.objects, len(archive.index), objects)
	}
}

func TestAMarkNeedsTheKey(t *testing.T) {
	marks := []string{vault(1, "d").mark("a"), vault(1, "d").mark("b"), vault(2, "d").mark("a"), vault(1, "d").mark("a")}
	if slices.Sort(marks); len(slices.Compact(marks)) != 3 {
		t.Errorf("got %q, want only the first and last alike", marks)
	}
}
