package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cascade/cascade/service/deletion"
)

const (
	maxNameBytes  = 1024
	systemPrefix  = "system:"
	cascadePrefix = "cascade:"
)

// checkName refuses a name that the cluster, or a reader of the record, could take for another. An empty user would
// skip impersonation, and HTTP trims " system:masters".
func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case len(name) > maxNameBytes:
		return fmt.Errorf("is longer than %d bytes", maxNameBytes)
	case strings.TrimSpace(name) != name:
		return fmt.Errorf("%q begins or ends with white space", name)
	case strings.ContainsFunc(name, func(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }):
		return fmt.Errorf("%q holds a control or invisible character", name)
	}
	return nil
}

// checkCaller checks a user and groups, and refuses the system: names among them that allowSystem does not list.
func checkCaller(caller deletion.Caller, allowSystem Patterns) error {
	what := "user"
	for _, name := range append([]string{caller.User}, caller.Groups...) {
		if err := checkName(name); err != nil {
			return fmt.Errorf("the %s name %w", what, err)
		}
		if strings.HasPrefix(name, systemPrefix) && !allowSystem.match(name) {
			return fmt.Errorf("the %s name %q is reserved for Kubernetes", what, name)
		}
		what = "group"
	}
	return nil
}

// Patterns lists names. One * in an entry stands for any text, but never for the prefix system: or cascade:, which an
// entry has to spell out.
type Patterns []string

func (p Patterns) match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		before, after, wild := strings.Cut(pattern, "*")
		if !wild {
			return name == pattern
		}
		for _, reserved := range []string{systemPrefix, cascadePrefix} {
			if strings.HasPrefix(name, reserved) && !strings.HasPrefix(before, reserved) {
				return false
			}
		}
		rest, found := strings.CutPrefix(name, before)
		return found && strings.HasSuffix(rest, after)
	})
}

func (p Patterns) validate(field string) error {
	for i, pattern := range p {
		if err := checkName(pattern); err != nil {
			return fmt.Errorf("%s[%d]: %w", field, i, err)
		}
		if strings.Count(pattern, "*") > 1 {
			return fmt.Errorf("%s[%d]: %q has more than one *", field, i, pattern)
		}
	}
	return nil
}

// Subjects lists users and groups, by their names after prefixes.
type Subjects struct {
	Users  Patterns `yaml:"users"`
	Groups Patterns `yaml:"groups"`
}

func (s Subjects) include(caller deletion.Caller) bool {
	return s.Users.match(caller.User) || slices.ContainsFunc(caller.Groups, s.Groups.match)
}

func (s Subjects) validate(field string) error {
	return errors.Join(s.Users.validate(field+".users"), s.Groups.validate(field+".groups"))
}
