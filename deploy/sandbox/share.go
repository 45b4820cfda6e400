package sandbox

import (
	"encoding/json"
	"os"

	"k8s.io/client-go/rest"
)

const shareVariable = "CASCADE_SANDBOX_SHARED"

// shared is what another process needs to use a sandbox.
type shared struct {
	Dir, Host, Token string
	Authority        []byte
	PostgresPort     int
	PostgresPassword string
}

// Share returns the environment variable, as NAME=value, by which other processes find this sandbox's servers.
func (s *Sandbox) Share() (string, error) {
	text, err := json.Marshal(shared{s.dir, s.config.Host, s.config.BearerToken, s.config.CAData, s.postgresPort, s.postgresPassword})
	if err != nil {
		return "", err
	}
	return shareVariable + "=" + s.path("shared.json"), os.WriteFile(s.path("shared.json"), text, 0o600)
}

// join takes from the shared sandbox, if there is one, what the options let it share.
func (s *Sandbox) join(opts Options) error {
	path := os.Getenv(shareVariable)
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var other shared
	if err := json.Unmarshal(text, &other); err != nil {
		return err
	}
	if opts.ShareCluster {
		s.clusterDir, s.config = other.Dir, adminConfig(other.Host, other.Token, other.Authority)
	}
	if opts.SharePostgres {
		s.postgresPort, s.postgresPassword = other.PostgresPort, other.PostgresPassword
	}
	return nil
}

func adminConfig(host, token string, authority []byte) *rest.Config {
	return &rest.Config{
		Host: host, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: authority}, QPS: -1, WarningHandler: rest.NoWarnings{},
	}
}
