package webhook_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/cascade/cascade/service/external/webhook"
	st "github.com/cascade/cascade/store/storetest"
)

// Applied manifests hold these, so they must be the same on every replica and in every release.
func TestAKeyAlwaysGivesTheSameIdentity(t *testing.T) {
	id, other := st.Must(webhook.NewIdentity(st.Seed(1))), st.Must(webhook.NewIdentity(st.Seed(2)))
	if got := fmt.Sprintf("%.8x %.24s", sha256.Sum256(id.Authority()), id.Path("default")); got != "31c1173ab85502c5 /review/ecbc1cfa6fe36f07" {
		t.Errorf("got %s", got)
	}
	if id.Path("default") == id.Path("staging") || id.Path("default") == other.Path("default") || bytes.Equal(id.Authority(), other.Authority()) {
		t.Error("two clusters or two installations share an identity")
	}
}
