package reduce

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/cascade/cascade/service/plan"
)

func service(o *plan.Object, s *corev1.Service) {
	spec := &plan.ServiceSpec{Selects: len(s.Spec.Selector) > 0 && s.Spec.Type != corev1.ServiceTypeExternalName}
	for _, ip := range s.Spec.ClusterIPs {
		if ip != corev1.ClusterIPNone {
			spec.ClusterIPs = append(spec.ClusterIPs, ip)
		}
	}
	o.Spec = spec
}

func ingress(o *plan.Object, i *networkingv1.Ingress) {
	backend := func(b *networkingv1.IngressBackend) {
		if b != nil && b.Service != nil {
			use(o, plan.KindService, o.Namespace, b.Service.Name, "a backend")
		}
	}
	backend(i.Spec.DefaultBackend)
	for _, rule := range i.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				backend(&path.Backend)
			}
		}
	}
	for _, tls := range i.Spec.TLS {
		use(o, plan.KindSecret, o.Namespace, tls.SecretName, "a TLS certificate")
	}
	class := cmp.Or(orEmpty(i.Spec.IngressClassName), i.Annotations["kubernetes.io/ingress.class"])
	use(o, plan.KindIngressClass, "", class, "its ingress class")
}
