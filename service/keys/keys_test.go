package keys_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/cascade/cascade/service/keys"
)

func TestProcessesThatStartTogetherAgreeOnPrivateKeys(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	loaded := make([]*keys.Keys, 8)
	var starts sync.WaitGroup
	for i := range loaded {
		starts.Go(func() { loaded[i], _ = keys.Load(dir) })
	}
	starts.Wait()
	for _, got := range loaded {
		if got == nil || !reflect.DeepEqual(got, loaded[0]) || bytes.Equal(got.Ledger, got.Snapshot) {
			t.Fatal("the keys are missing, differ between processes, or are one and the same")
		}
	}
	files, err := os.ReadDir(dir)
	if err != nil || len(files) != 3 {
		t.Fatalf("got %v, %v; want three files", files, err)
	}
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file.Name(), info, err)
		}
	}
}

func TestADamagedKeyIsNamedAndNeverReplaced(t *testing.T) {
	for _, content := range []string{"", "c2hvcnQ=\n", "not base64"} {
		path := filepath.Join(t.TempDir(), "ledger.key")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := keys.Load(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v", content, err)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%q was overwritten", content)
		}
	}
}
