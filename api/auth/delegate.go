package auth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

const (
	impersonatePrefix = "Impersonate-"
	userHeader        = impersonatePrefix + "User"
	groupHeader       = impersonatePrefix + "Group"
)

// ImpersonationError refuses a caller whose token is good, but who may not speak for the person that it named.
type ImpersonationError struct {
	Client  deletion.Caller
	Refusal *deletion.Error
}

func (e *ImpersonationError) Error() string { return e.Refusal.Error() }
func (e *ImpersonationError) Unwrap() error { return e.Refusal }

// impersonates counts even an empty or misspelt header, so that a portal's mistake never runs with its own rights.
func impersonates(header http.Header) bool {
	for name := range header {
		if strings.HasPrefix(name, impersonatePrefix) {
			return true
		}
	}
	return false
}

// onBehalf returns the user whom a delegate speaks for. None of the delegate's own groups carry over.
func (a *Authenticator) onBehalf(client deletion.Caller, header http.Header) (deletion.Caller, *deletion.Error) {
	i := slices.IndexFunc(a.config.Delegates, func(d Delegate) bool { return d.User == client.User })
	if i < 0 || !a.isNameable(client) {
		return forbidden("%q is not a delegate, and may not send Impersonate headers", client.User)
	}
	allowed := a.config.Delegates[i].Impersonate
	for name := range header {
		if strings.HasPrefix(name, impersonatePrefix) && name != userHeader && name != groupHeader {
			return forbidden("the header %.64q is not supported; send %s and %s", name, userHeader, groupHeader)
		}
	}
	if len(header[userHeader]) != 1 {
		return forbidden("a delegate must send exactly one %s header", userHeader)
	}
	caller := deletion.Caller{User: header.Get(userHeader), Groups: header[groupHeader], Client: client.User}
	if err := checkCaller(caller, slices.Concat(allowed.Users, allowed.Groups)); err != nil {
		return forbidden("%v", err)
	}
	if !allowed.Users.match(caller.User) {
		return forbidden("%q may not act for the user %q", client.User, caller.User)
	}
	for _, group := range caller.Groups {
		if !allowed.Groups.match(group) {
			return forbidden("%q may not act for the group %q", client.User, group)
		}
	}
	return caller, nil
}

func forbidden(format string, args ...any) (deletion.Caller, *deletion.Error) {
	return deletion.Caller{}, deletion.Errorf(deletion.CodeForbidden, format, args...)
}
