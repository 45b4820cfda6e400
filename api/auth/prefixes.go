package auth

import (
	"fmt"
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// A name belongs to the issuer with the longest prefix of it. Otherwise one issuer could speak for another's people.

// prefixOf picks the mapping of users, or of groups.
type prefixOf func(Issuer) *Mapping

func ofUsers(i Issuer) *Mapping  { return i.Username }
func ofGroups(i Issuer) *Mapping { return i.Groups }

// checkPrefixes returns an error that begins with a field's name.
func (i Issuer) checkPrefixes(earlier []Issuer) error {
	for n, other := range earlier {
		for _, part := range []struct {
			field string
			of    prefixOf
		}{{"username", ofUsers}, {"groups", ofGroups}} {
			mine, theirs := part.of(i), part.of(other)
			if mine != nil && theirs != nil && *mine.Prefix == *theirs.Prefix && (!i.SharesNames || !other.SharesNames) {
				return fmt.Errorf("%s.prefix: issuers[%d] has %q too, so each could name the other's people; "+
					"change one, or set sharesNames on both if they are the same people", part.field, n, *mine.Prefix)
			}
		}
	}
	return nil
}

// checkOwn refuses a caller with a name that belongs to another issuer.
func (i Issuer) checkOwn(caller deletion.Caller, all []Issuer) error {
	check := func(of prefixOf, names ...string) error {
		for _, other := range all {
			mine, theirs := of(i), of(other)
			if mine == nil || theirs == nil || len(*theirs.Prefix) <= len(*mine.Prefix) {
				continue
			}
			for _, name := range names {
				if strings.HasPrefix(name, *theirs.Prefix) {
					return fmt.Errorf("the name %q has the prefix of another issuer", name)
				}
			}
		}
		return nil
	}
	if err := check(ofUsers, caller.User); err != nil {
		return err
	}
	return check(ofGroups, caller.Groups...)
}
