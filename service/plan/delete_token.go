package plan

import "github.com/cascade/cascade/service/deletion"

// accountTokens are the token Secrets annotated with a ServiceAccount's name. They go under every policy.
func accountTokens(s *scene, account *Object) (effects []effect) {
	for _, token := range s.usersAs(account.Key(), AsAccount) {
		effects = append(effects, effect{
			object: token, reason: deletion.ReasonServiceAccountToken,
			message: "It is a token of " + account.String() + ", which is deleted.",
		})
	}
	return effects
}
