package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/net"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// This file is what Cascade asks of a cluster as its admission webhook.

var (
	subjectReviews = &plan.Resource{GroupVersionResource: authorizationv1.SchemeGroupVersion.WithResource("subjectaccessreviews")}
	webhookConfigs = &plan.Resource{GroupVersionResource: admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")}
	pods           = &plan.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("pods"), Namespaced: true}
)

// askAbout asks whether someone else has a right. Their extra values are joined by commas.
func (c *Cluster) askAbout(ctx context.Context, user deletion.Caller, right *authorizationv1.ResourceAttributes) (status authorizationv1.SubjectAccessReviewStatus, err error) {
	spec := authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: right, User: user.User, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
	}
	for key, values := range user.Extra {
		spec.Extra[key] = strings.Split(values, ",")
	}
	review, err := kube.Post(ctx, c.api.Request(http.MethodPost, subjectReviews, "", reduce.Typed, ""), &authorizationv1.SubjectAccessReview{Spec: spec})
	if err != nil {
		return status, c.api.Unavailable(ctx, err)
	}
	return review.Status, nil
}

// Current returns the object that a review is about, or nil if it is gone. The index answers if it has that very version.
// A ref without a UID stands for whatever has its name.
func (c *Cluster) Current(ctx context.Context, ref deletion.ObjectRef, resourceVersion string) (*plan.Object, error) {
	if known := c.Guess(ref); known != nil && known.UID == ref.UID && known.ResourceVersion == resourceVersion && resourceVersion != "" {
		return known, nil
	}
	found, err := c.holders(ctx, []deletion.ObjectRef{ref})
	if err != nil || found[0] == nil || ref.UID != "" && found[0].UID != ref.UID {
		return nil, err
	}
	return found[0], nil
}

// WebhookConfigurations lists the validating webhook configurations that have a label.
func (c *Cluster) WebhookConfigurations(ctx context.Context, selector string) ([]admissionv1.ValidatingWebhookConfiguration, error) {
	var list admissionv1.ValidatingWebhookConfigurationList
	err := c.api.Request(http.MethodGet, webhookConfigs, "", reduce.Typed, "").Param("labelSelector", selector).Do(kube.Quiet(ctx)).Into(&list)
	return list.Items, err
}

// UpdateWebhookConfiguration writes a configuration back, unless it has changed since it was read.
func (c *Cluster) UpdateWebhookConfiguration(ctx context.Context, config *admissionv1.ValidatingWebhookConfiguration) error {
	_, err := kube.Post(ctx, c.api.Request(http.MethodPut, webhookConfigs, "", reduce.Typed, "").Name(config.Name), config)
	return err
}

// DryRunEviction returns the warnings that admission gives to a pod's eviction. It does so even if there is no such pod.
func (c *Cluster) DryRunEviction(ctx context.Context, namespace, name string) (warnings []string, err error) {
	body, err := json.Marshal(policyv1.Eviction{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "Eviction"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	})
	if err != nil {
		return nil, err
	}
	result := c.api.Request(http.MethodPost, pods, namespace, reduce.Typed, "").Name(name).SubResource("eviction").
		Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(kube.Quiet(ctx))
	return deletion.Each(result.Warnings(), func(w net.WarningHeader) string { return w.Text }), withoutReviewPath(result.Error())
}

var reviewPath = regexp.MustCompile(`/review/[0-9a-f]{64}`)

// withoutReviewPath keeps the webhook's secret, which the API server quotes when it cannot call it, out of records.
func withoutReviewPath(err error) error {
	status, answered := kube.StatusOf(err)
	if !answered || !reviewPath.MatchString(status.Message) {
		return err
	}
	status.Message, status.Details = reviewPath.ReplaceAllString(status.Message, "/review/…"), nil
	return &apierrors.StatusError{ErrStatus: status}
}
