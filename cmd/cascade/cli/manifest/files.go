package manifest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Extensions are those of the files that are read in a folder.
var Extensions = []string{"yaml", "yml", "json"}

// Load reads a file, the manifests in a folder, or stdin for "-". It is an error if they name no object.
func Load(path string, recursive bool, stdin io.Reader) (objects []Object, err error) {
	switch {
	case path == "-":
		path = "stdin"
		objects, err = Read(path, stdin)
	case strings.Contains(path, "://"):
		return nil, fmt.Errorf("%s: URLs are not fetched; pipe the manifest into -f -", path)
	default:
		objects, err = load(path, recursive)
	}
	if err == nil && len(objects) == 0 {
		return nil, fmt.Errorf("%s holds no Kubernetes objects", path)
	}
	return objects, err
}

func load(path string, recursive bool) (objects []Object, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return Read(path, file)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		wanted := slices.Contains(Extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(entry.Name()), ".")))
		if entry.IsDir() {
			wanted = recursive
		}
		if !wanted {
			continue
		}
		found, err := load(filepath.Join(path, entry.Name()), recursive)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
