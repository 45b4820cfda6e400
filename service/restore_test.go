package service

import (
	"strings"
	"testing"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

func TestExpiredSnapshotsAreRefusedEvenBeforeTheyAreRemoved(t *testing.T) {
	for _, kept := range []deletion.Snapshots{
		{State: deletion.SnapshotsExpired},
		{State: deletion.SnapshotsKept, ExpiresAt: new(time.Now().Add(-time.Second))},
	} {
		err := restorable(&deletion.Deletion{Done: true, Snapshots: kept})
		if deletion.CodeOf(err) != deletion.CodeWrongState || !strings.Contains(err.Error(), "expired") {
			t.Errorf("%s: got %v", kept.State, err)
		}
	}
}
