package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/cascade/cascade/service/deletion"
)

// closedSets holds the values of the fields that have only a few.
var closedSets = map[string][]string{
	"object.fate":               texts(deletion.Fates),
	"plan.dangers":              texts(deletion.Dangers),
	"request.source":            texts(deletion.Sources),
	"request.propagationPolicy": {"Background", "Foreground", "Orphan"},
}

// checkTerms refuses a comparison such as `object.fate == "deleted"`, which is well typed and never holds.
func checkTerms(root ast.Expr) error {
	var problems []error
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.CallKind {
			return
		}
		switch call := e.AsCall(); call.FunctionName() {
		case operators.Equals, operators.NotEquals, operators.In:
			left, right := call.Args()[0], call.Args()[1]
			problems = append(problems, checkTerm(left, right), checkTerm(right, left))
		}
	}))
	return errors.Join(problems...)
}

func checkTerm(field, value ast.Expr) error {
	if field.Kind() != ast.SelectKind {
		return nil
	}
	name := field.AsSelect().Operand().AsIdent() + "." + field.AsSelect().FieldName()
	allowed, closed := closedSets[name]
	if !closed {
		return nil
	}
	values := []ast.Expr{value}
	if value.Kind() == ast.ListKind {
		values = value.AsList().Elements()
	}
	for _, value := range values {
		if text, isText := value.AsLiteral().(types.String); isText && !slices.Contains(allowed, string(text)) {
			return fmt.Errorf("%s is never %q; its values are %s", name, string(text), strings.Join(allowed, ", "))
		}
	}
	return nil
}

func texts[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = string(value)
	}
	return out
}
