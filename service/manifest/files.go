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

// maxBytes bounds all the manifests of one command together.
const maxBytes = 64 << 20

// source is the text of one manifest.
type source struct {
	name string
	text []byte
}

// loader reads manifests up to the limit. None is parsed until all are read, so that a refusal is quick.
type loader struct {
	recursive bool
	stdin     io.Reader
	read      int
}

// Load reads files, the manifests in folders, and stdin for "-". It is an error if a path names no object, unless
// emptyLists is set and it holds a List: no text at all is what a failed command leaves in a pipe.
func Load(paths []string, recursive, emptyLists bool, stdin io.Reader) (objects []Object, err error) {
	l := loader{recursive: recursive, stdin: stdin}
	sources := make([][]source, len(paths))
	for i, path := range paths {
		if sources[i], err = l.path(path); err != nil {
			return nil, err
		}
	}
	for i, path := range paths {
		var found contents
		for _, s := range sources[i] {
			if err := found.parse(s.name, s.text); err != nil {
				return nil, err
			}
		}
		if path == "-" {
			path = stdinName
		}
		switch {
		case !found.hasValue:
			return nil, fmt.Errorf("%s holds no Kubernetes objects", path)
		case len(found.objects) == 0 && !emptyLists:
			return nil, fmt.Errorf("%s holds only an empty List; --ignore-not-found accepts that", path)
		}
		objects = append(objects, found.objects...)
	}
	return objects, nil
}

const stdinName = "stdin"

func (l *loader) path(path string) ([]source, error) {
	switch {
	case path == "-":
		return l.stream(stdinName, l.stdin)
	case strings.Contains(path, "://"):
		return nil, fmt.Errorf("%s: URLs are not fetched; pipe the manifest into -f -", path)
	}
	return l.file(path)
}

func (l *loader) stream(name string, in io.Reader) ([]source, error) {
	text, err := io.ReadAll(io.LimitReader(in, int64(maxBytes-l.read)+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if l.read += len(text); l.read > maxBytes {
		return nil, fmt.Errorf("%s: the manifests pass the limit of %d MiB for one command; give fewer at a time", name, maxBytes>>20)
	}
	return []source{{name, text}}, nil
}

func (l *loader) file(path string) (sources []source, err error) {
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
		return l.stream(path, file)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		wanted := slices.Contains(Extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(entry.Name()), ".")))
		if entry.IsDir() {
			wanted = l.recursive
		}
		if !wanted {
			continue
		}
		found, err := l.file(filepath.Join(path, entry.Name()))
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	return sources, nil
}
