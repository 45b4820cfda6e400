package auth

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cascade/cascade/service/configfile"
)

// Config is the --auth file.
type Config struct {
	// LocalTokens also accepts the tokens that Issue signs.
	LocalTokens bool       `yaml:"localTokens"`
	Issuers     []Issuer   `yaml:"issuers"`
	Delegates   []Delegate `yaml:"delegates"`
	// Approvers and Auditors join Cascade's two groups, which a prefix would otherwise put out of reach.
	Approvers Subjects       `yaml:"approvers"`
	Auditors  Subjects       `yaml:"auditors"`
	Console   *ConsoleClient `yaml:"console"`
}

// Issuer is a trusted source of tokens. Its keys are discovered under URL unless DiscoveryURL, JWKSURL or JWKSFile
// says otherwise.
type Issuer struct {
	// URL equals the iss claim.
	URL string `yaml:"url"`
	// Audiences must share an entry with the aud claim.
	Audiences    []string `yaml:"audiences"`
	DiscoveryURL string   `yaml:"discoveryURL"`
	JWKSURL      string   `yaml:"jwksURL"`
	JWKSFile     string   `yaml:"jwksFile"`
	// CAFile replaces the system's certificate authorities.
	CAFile string `yaml:"caFile"`
	// TokenFile holds a bearer token for fetching the keys, which a Kubernetes API server asks for.
	TokenFile string `yaml:"tokenFile"`

	// ServiceAccounts maps tokens as Kubernetes maps its own, in place of Username and Groups.
	ServiceAccounts bool `yaml:"serviceAccounts"`
	// Cluster is the one whose ServiceAccounts they are. Default: the default cluster.
	Cluster        string            `yaml:"cluster"`
	Username       *Mapping          `yaml:"username"`
	Groups         *Mapping          `yaml:"groups"`
	RequiredClaims map[string]string `yaml:"requiredClaims"`
	// Extra names the claim for each key of the user's extra.
	Extra map[string]string `yaml:"extra"`
	// SharesNames lets it have the same prefixes as another issuer that says so too.
	SharesNames bool `yaml:"sharesNames"`
	// AllowSystem lists the system: users and groups that this issuer may name.
	AllowSystem Patterns `yaml:"allowSystem"`
}

// Mapping takes a name from a claim.
type Mapping struct {
	Claim string `yaml:"claim"`
	// Prefix must be stated, though it may be empty.
	Prefix *string `yaml:"prefix"`
}

// Delegate is a caller, such as a portal, that may speak for others.
type Delegate struct {
	User        string   `yaml:"user"`
	Impersonate Subjects `yaml:"impersonate"`
}

// ConsoleClient is the web console's registration with one of the issuers.
type ConsoleClient struct {
	Issuer   string `yaml:"issuer"`
	ClientID string `yaml:"clientId"`
	// ClientSecretFile is for a provider that wants a secret even with PKCE. The browser never gets it.
	ClientSecretFile string   `yaml:"clientSecretFile"`
	Scopes           []string `yaml:"scopes"`
}

// LoadConfig reads and checks the --auth file. Paths in it are relative to its folder.
func LoadConfig(path string) (*Config, error) {
	var cfg Config
	if err := configfile.Read(path, &cfg); err != nil {
		return nil, err
	}
	if err := cfg.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var files []*string
	for i := range cfg.Issuers {
		issuer := &cfg.Issuers[i]
		files = append(files, &issuer.JWKSFile, &issuer.CAFile, &issuer.TokenFile)
	}
	if cfg.Console != nil {
		files = append(files, &cfg.Console.ClientSecretFile)
	}
	for _, file := range files {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(path), *file)
		}
	}
	return &cfg, nil
}

func (c *Config) validate() error {
	if !c.LocalTokens && len(c.Issuers) == 0 {
		return errors.New("nobody could sign in: list issuers or set localTokens")
	}
	for i, issuer := range c.Issuers {
		if err := issuer.validate(); err != nil {
			return fmt.Errorf("issuers[%d].%w", i, err)
		}
		if c.issuerIndex(issuer.URL) != i {
			return fmt.Errorf("issuers[%d].url: %q is listed twice", i, issuer.URL)
		}
		if err := issuer.checkPrefixes(c.Issuers[:i]); err != nil {
			return fmt.Errorf("issuers[%d].%w", i, err)
		}
	}
	for i, delegate := range c.Delegates {
		if err := delegate.validate(); err != nil {
			return fmt.Errorf("delegates[%d].%w", i, err)
		}
		if slices.ContainsFunc(c.Delegates[:i], func(d Delegate) bool { return d.User == delegate.User }) {
			return fmt.Errorf("delegates[%d].user: %q is listed twice", i, delegate.User)
		}
	}
	return errors.Join(c.Approvers.validate("approvers"), c.Auditors.validate("auditors"), c.validateConsole())
}

func (c *Config) issuerIndex(url string) int {
	return slices.IndexFunc(c.Issuers, func(i Issuer) bool { return i.URL == url })
}

func (c *Config) validateConsole() error {
	if c.Console == nil {
		return nil
	}
	i := c.issuerIndex(c.Console.Issuer)
	switch {
	case i < 0:
		return fmt.Errorf("console.issuer: %q is not among the issuers", c.Console.Issuer)
	case c.Issuers[i].JWKSURL != "" || c.Issuers[i].JWKSFile != "":
		return fmt.Errorf("console.issuer: signing in needs discovery, so issuers[%d] cannot have jwksURL or jwksFile", i)
	case !slices.Contains(c.Issuers[i].Audiences, c.Console.ClientID):
		return fmt.Errorf("console.clientId: %q must be among issuers[%d].audiences", c.Console.ClientID, i)
	}
	return nil
}

// validate returns an error that begins with a field's name.
func (i Issuer) validate() error {
	if err := checkURL(i.URL); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	if len(i.Audiences) == 0 || slices.Contains(i.Audiences, "") {
		return errors.New("audiences: list at least one, and no empty one")
	}
	if err := checkURL(i.DiscoveryURL); i.DiscoveryURL != "" && err != nil {
		return fmt.Errorf("discoveryURL: %w", err)
	}
	if err := checkURL(i.JWKSURL); i.JWKSURL != "" && err != nil {
		return fmt.Errorf("jwksURL: %w", err)
	}
	if i.JWKSURL != "" && i.DiscoveryURL != "" || i.JWKSFile != "" && i.JWKSURL+i.DiscoveryURL != "" {
		return errors.New("jwksURL: give at most one of discoveryURL, jwksURL and jwksFile")
	}
	if i.ServiceAccounts {
		if i.Username != nil || i.Groups != nil || i.AllowSystem != nil || i.Extra != nil {
			return errors.New("serviceAccounts: takes the place of username, groups, extra and allowSystem")
		}
		return nil
	}
	if i.Cluster != "" {
		return errors.New("cluster: goes with serviceAccounts")
	}
	for key, claim := range i.Extra {
		if len(validation.IsQualifiedName(key)) > 0 || key != strings.ToLower(key) || claim == "" {
			return fmt.Errorf("extra: %q must be a key in lower case, such as oid, with the name of a claim", key)
		}
	}
	if i.Username == nil {
		return errors.New("username: is required, unless serviceAccounts is true")
	}
	if err := i.Username.validate("username"); err != nil {
		return err
	}
	if i.Groups != nil {
		if err := i.Groups.validate("groups"); err != nil {
			return err
		}
	}
	return i.AllowSystem.validate("allowSystem")
}

func (m Mapping) validate(field string) error {
	switch {
	case m.Claim == "":
		return fmt.Errorf("%s.claim: is required", field)
	case m.Prefix == nil:
		return fmt.Errorf(`%s.prefix: is required; use the cluster's own, or "" for none`, field)
	case checkName(*m.Prefix+"name") != nil:
		return fmt.Errorf("%s.prefix: %q cannot begin a name", field, *m.Prefix)
	}
	return nil
}

func (d Delegate) validate() error {
	if err := checkName(d.User); err != nil {
		return fmt.Errorf("user: %w", err)
	}
	if strings.Contains(d.User, "*") {
		return fmt.Errorf("user: %q must be one exact name", d.User)
	}
	if len(d.Impersonate.Users) == 0 {
		return errors.New("impersonate.users: list whom it may act for")
	}
	return d.Impersonate.validate("impersonate")
}
