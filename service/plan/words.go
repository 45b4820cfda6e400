package plan

import (
	"fmt"
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// String names the object in a sentence, in the form that redaction finds.
func (k Key) String() string {
	return deletion.ObjectRef{Kind: k.Kind.Kind, Namespace: k.Namespace, Name: k.Name}.String()
}

// namesShown is how many objects a sentence names before it counts the rest.
const namesShown = 3

// names lists things in a sentence: "A", "A and B", or "A, B, C and 7 more".
func names[T fmt.Stringer](things []T) string { return someNames(things, namesShown) }

func someNames[T fmt.Stringer](things []T, shown int) string {
	var parts []string
	for _, thing := range things[:min(len(things), shown)] {
		parts = append(parts, thing.String())
	}
	if rest := len(things) - len(parts); rest > 0 {
		parts = append(parts, fmt.Sprintf("%d more", rest))
	}
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}

// agree picks the wording for one thing or for several.
func agree[T any](things []T, one, several string) string {
	if len(things) == 1 {
		return one
	}
	return several
}
