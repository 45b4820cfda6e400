package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/cascade/cascade/service/deletion"
)

// fillHuge writes families like fill's straight into etcd, which the API would take most of an hour for. The controllers
// stay stopped, since the collector would hold every object too.
func (b *bench) fillHuge(ctx context.Context) error {
	progress("filling etcd to %s objects", count(b.n(1_000_000)))
	b.box.StopControllers()
	b.box.StopAPIServer()
	families := (b.n(1_000_000) - b.objects) / family
	b.objects, b.backlog = b.objects+families*family, false
	if err := each(ctx, families, 4, b.storeFamily); err != nil {
		return err
	}
	progress("starting the API server")
	return b.box.StartAPIServer(ctx)
}

// put is one operation of a transaction in etcd's JSON API.
type put struct {
	Put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	} `json:"requestPut"`
}

func (b *bench) storeFamily(ctx context.Context, f int) error {
	protobuf, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	encoder := scheme.Codecs.EncoderForVersion(protobuf.Serializer, corev1.SchemeGroupVersion)
	var transaction struct {
		Puts [family]put `json:"success"`
	}
	var owners []metav1.OwnerReference
	for i := range family {
		meta := objectMeta("stored-"+strconv.Itoa(f/10), "family-"+strconv.Itoa(f%10), i, owners...)
		meta.UID, meta.CreationTimestamp = uuid.NewUUID(), metav1.Now()
		var object runtime.Object = &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"key": "value"}}
		resource := "configmaps"
		switch {
		case i == 0:
			owners = append(owners, metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: meta.Name, UID: meta.UID})
		case i%10 == 9:
			pod := *podSpec.DeepCopy()
			pod.ServiceAccountName = "default"
			object, resource = &corev1.Pod{ObjectMeta: meta, Spec: pod}, "pods"
		case i%10 >= 6:
			object, resource = &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"key": []byte("value")}}, "secrets"
		}
		stored, err := runtime.Encode(encoder, object)
		if err != nil {
			return err
		}
		transaction.Puts[i].Put.Key, transaction.Puts[i].Put.Value = []byte(path.Join("/registry", resource, meta.Namespace, meta.Name)), stored
	}
	body, err := json.Marshal(transaction)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.box.EtcdURL()+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answers %s: %.500s", answer.Status, text)
	}
	return err
}

// previewBeforeHuge takes the time that inHugeCluster is held against.
func (b *bench) previewBeforeHuge(ctx context.Context) (err error) {
	b.largePreview, err = b.timePreview(ctx, appIn(appNamespace))
	return err
}

func (b *bench) inHugeCluster(ctx context.Context) error {
	if err := b.memoryAtRest(ctx); err != nil {
		return err
	}
	ours, err := b.timePreview(ctx, appIn(appNamespace))
	if err != nil {
		return err
	}
	b.report(line{work: b.previewWork(1000), cascade: took(ours), ratios: []string{within(ours, b.largePreview, "the same in the cluster of "+count(b.n(100_000)))}})
	ours, err = timed(func() error {
		return b.server.delete(ctx, deletion.Target{Kind: "ClusterRole", Name: clusterOwner}, b.appSize())
	})()
	if err == nil {
		b.report(line{work: fmt.Sprintf("Deletion of a cluster-scoped owner, %d objects, cluster of %s", b.appSize(), count(b.objects)), cascade: took(ours)})
	}
	return err
}
