package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/service/plan"
)

// Reinstate makes a revision that helm uninstall was about to purge the deployed one again, and reports whether the
// object was one. Helm neither lists nor upgrades a release whose last revision is uninstalling.
func Reinstate(object *unstructured.Unstructured) (bool, error) {
	labels, kind := object.GetLabels(), object.GroupVersionKind().GroupKind()
	if kind != plan.KindSecret && kind != plan.KindConfigMap || labels["owner"] != "helm" || labels["status"] != "uninstalling" {
		return false, nil
	}
	stored, _, _ := unstructured.NestedString(object.Object, "data", "release")
	packed := []byte(stored)
	if kind == plan.KindSecret {
		packed, _ = base64.StdEncoding.DecodeString(stored) // The API server has checked it.
	}
	packed, err := deployed(packed)
	if err != nil {
		return false, err
	}
	if stored = string(packed); kind == plan.KindSecret {
		stored = base64.StdEncoding.EncodeToString(packed)
	}
	labels["status"] = "deployed"
	object.SetLabels(labels)
	return true, unstructured.SetNestedField(object.Object, stored, "data", "release")
}

func deployed(packed []byte) ([]byte, error) {
	text, err := unpack(packed)
	if err != nil {
		return nil, err
	}
	var record, info map[string]json.RawMessage
	if json.Unmarshal(text, &record) != nil || json.Unmarshal(record["info"], &info) != nil || info == nil {
		return nil, errDamaged
	}
	info["status"], info["description"] = json.RawMessage(`"deployed"`), json.RawMessage(`"Restored by Cascade"`)
	delete(info, "deleted")
	if record["info"], err = json.Marshal(info); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := base64.NewEncoder(base64.StdEncoding, &out)
	zipped, _ := gzip.NewWriterLevel(encoder, gzip.BestCompression) // Helm's own level, so that it still fits.
	err = errors.Join(json.NewEncoder(zipped).Encode(record), zipped.Close(), encoder.Close())
	return out.Bytes(), err
}
