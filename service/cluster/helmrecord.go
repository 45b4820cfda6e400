package cluster

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"

	"github.com/cascade/cascade/service/deletion"
)

// maxReleaseBytes bounds a record once unpacked. Packed, it must fit in a Secret's 1 MiB.
const maxReleaseBytes = 64 << 20

// crdFile matches the manifests in the crds folder of a chart, or of a chart inside it.
var crdFile = regexp.MustCompile(`^(charts/[^/]+/)*crds/.*\.(?i:ya?ml|json)$`)

// helmRecord is the part of a revision that names objects. Helm 3 and Helm 4 write it alike.
type helmRecord struct {
	Info     struct{ Status string }
	Manifest string
	Hooks    []struct {
		Manifest string
		Events   []string
	}
	Chart helmChart
}

type helmChart struct {
	Files []struct {
		Name string
		Data []byte
	}
	Dependencies []helmChart
}

// releaseContents are the objects that a revision names, as its manifests spell them.
type releaseContents struct {
	members, hooks, crds []deletion.ObjectRef
	deleteHooks          bool
}

// decodeRelease reads a record, which is JSON, gzipped, in base64. Its errors quote nothing from it, since a release
// holds the values of its Secrets.
func decodeRelease(data []byte) (releaseContents, error) {
	var contents releaseContents
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return contents, errors.New("it is not gzip in base64")
	}
	text, err := io.ReadAll(io.LimitReader(unzipped, maxReleaseBytes+1))
	if len(text) > maxReleaseBytes {
		return contents, errors.New("it unpacks to more than 64 MiB")
	}
	var record helmRecord
	if err != nil || json.Unmarshal(text, &record) != nil {
		return contents, errors.New("it is damaged")
	}
	// Only the history of such a release is left. What now has its members' names is not its own.
	if record.Info.Status == "uninstalled" {
		return contents, nil
	}

	if contents.members, err = namedIn(record.Manifest); err != nil {
		return contents, errors.New("its manifest is not valid YAML")
	}
	for _, hook := range record.Hooks {
		named, err := namedIn(hook.Manifest)
		if err != nil {
			return contents, errors.New("one of its hooks is not valid YAML")
		}
		contents.hooks = append(contents.hooks, named...)
		contents.deleteHooks = contents.deleteHooks || slices.Contains(hook.Events, "pre-delete") || slices.Contains(hook.Events, "post-delete")
	}
	contents.crds = record.Chart.crds()
	return contents, nil
}

func (c helmChart) crds() []deletion.ObjectRef {
	var all []deletion.ObjectRef
	for _, file := range c.Files {
		if crdFile.MatchString(file.Name) {
			named, _ := namedIn(string(file.Data)) // Helm cannot have installed a file that does not parse.
			all = append(all, named...)
		}
	}
	for _, dependency := range c.Dependencies {
		all = append(all, dependency.crds()...)
	}
	return all
}

// manifest is one document, by the fields that name an object.
type manifest struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Items json.RawMessage `json:"items"`
}

// namedIn returns the objects that a stream of YAML documents names.
func namedIn(text string) ([]deletion.ObjectRef, error) {
	var named []deletion.ObjectRef
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return named, nil
		}
		if err == nil && len(document) > 0 {
			named, err = appendNamed(named, document, manifest{})
		}
		if err != nil {
			return nil, err
		}
	}
}

// appendNamed decodes a document over m, which holds the type that the items of a typed list may leave out.
func appendNamed(named []deletion.ObjectRef, document []byte, m manifest) ([]deletion.ObjectRef, error) {
	if err := kjson.UnmarshalCaseSensitivePreserveInts(document, &m); err != nil {
		return nil, err
	}
	itemKind, isList := strings.CutSuffix(m.Kind, "List")
	if !isList || m.Items == nil {
		if m.Kind == "" || m.Metadata.Name == "" {
			return named, nil
		}
		return append(named, deletion.ObjectRef{APIVersion: m.APIVersion, Kind: m.Kind, Namespace: m.Metadata.Namespace, Name: m.Metadata.Name}), nil
	}
	var items []json.RawMessage
	err := json.Unmarshal(m.Items, &items)
	for i := 0; i < len(items) && err == nil; i++ {
		named, err = appendNamed(named, items[i], manifest{APIVersion: m.APIVersion, Kind: itemKind})
	}
	return named, err
}
