package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cascade/cascade/api/auth/authtest"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
)

func (w world) clientSecret(t *testing.T) {
	const secret = "known-to-the-server-alone"
	provider := authtest.New(t)
	provider.Secret.Store(new(secret))
	provider.SignInAs("sso-user", deletion.GroupApprovers)
	config := provider.ConfigFile()
	text, err := os.ReadFile(config)
	check(t, err)
	check(t, os.WriteFile(config, []byte(strings.Replace(string(text), "clientId:", "clientSecretFile: secret, clientId:", 1)), 0o600))
	check(t, os.WriteFile(filepath.Join(filepath.Dir(config), "secret"), []byte(secret+"\n"), 0o600))
	server := cascadetest.Start(t, w.Env, cascadetest.Options{SQLite: true, Flags: []string{"--auth", config}})

	b := w.browser.open(t, server.URL+"/#/approvals")
	b.click("Sign in with 127.0.0.1")
	b.see("Open a deletion to read its plan")
	b.shows(".caller :is(bdi, .tag)", "sso-user", "approver")
	if strings.Contains(eval[string](b, "document.documentElement.outerHTML"), secret) {
		t.Error("the page holds the client's secret")
	}
}
