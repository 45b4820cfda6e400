package plan

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
)

var tokenAccounts = []*Reference{Refer(KindSecret, KindServiceAccount, AsAccount, func(token metav1.Object, names Names) {
	names(token.GetNamespace(), token.GetAnnotations()[corev1.ServiceAccountNameKey])
}).tokensOnly()}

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
