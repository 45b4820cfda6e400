package preflight

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// fewSelectors is how many selectors on one place get a list each. The server reads the whole place for every one.
const fewSelectors = 4

type place struct {
	resource  *plan.Resource
	namespace string
}

func placeOf(t *target) place { return place{t.resource, t.Namespace} }

// selectors are a request's selectors on one place.
type selectors struct {
	count int

	// Where they are many, the place is listed once.
	list    sync.Once
	all     []*plan.Object
	byLabel map[[2]string][]*plan.Object
	err     error
}

func (p *planning) groupSelectors() map[place]*selectors {
	groups := map[place]*selectors{}
	for i := range p.targets {
		if t := &p.targets[i]; t.HelmRelease == "" && t.Name == "" {
			if groups[placeOf(t)] == nil {
				groups[placeOf(t)] = &selectors{}
			}
			groups[placeOf(t)].count++
		}
	}
	return groups
}

func (p *planning) readSelected(ctx context.Context, t *target, group *selectors) error {
	allowed, err := p.rights.allowAll(ctx, "list", t.ref)
	if err != nil {
		return err
	}
	if !allowed {
		return deletion.Errorf(deletion.CodeForbidden, "%s: a selector needs the right to list %s %s.",
			t.field, t.resource.GroupResource(), deletion.Where(t.Namespace))
	}
	var matches []*plan.Object
	if group.count <= fewSelectors {
		matches, err = p.cluster.List(ctx, t.resource, t.Namespace, t.LabelSelector)
	} else {
		group.list.Do(func() { group.keep(p.cluster.List(ctx, t.resource, t.Namespace, "")) })
		matches, err = group.matching(t.LabelSelector)
	}
	if err != nil {
		return err
	}
	minAge, err := t.MinAge()
	for _, match := range matches {
		if minAge == 0 || time.Since(match.Created) > minAge {
			t.objects = append(t.objects, match)
		}
	}
	return err
}

func (s *selectors) keep(all []*plan.Object, err error) {
	s.all, s.err, s.byLabel = all, err, map[[2]string][]*plan.Object{}
	for _, o := range all {
		for key, value := range o.Labels {
			s.byLabel[[2]string{key, value}] = append(s.byLabel[[2]string{key, value}], o)
		}
	}
}

// matching tests only the objects that have the rarest label which the selector asks for.
func (s *selectors) matching(text string) ([]*plan.Object, error) {
	selector, err := labels.Parse(text)
	if err != nil || s.err != nil {
		return nil, cmp.Or(s.err, err)
	}
	candidates := s.all
	requirements, _ := selector.Requirements()
	for _, required := range requirements {
		if values := required.ValuesUnsorted(); len(values) == 1 && slices.Contains(asksForValue, required.Operator()) {
			if labelled := s.byLabel[[2]string{required.Key(), values[0]}]; len(labelled) < len(candidates) {
				candidates = labelled
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(o *plan.Object) bool { return !selector.Matches(labels.Set(o.Labels)) }), nil
}

var asksForValue = []selection.Operator{selection.Equals, selection.DoubleEquals, selection.In}
