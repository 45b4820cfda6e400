// Package visibility asks a cluster which of the objects in a record its requester may list.
//
// The answers make a deletion.Visibility, which is kept with the record and applied whenever the requester reads it.
package visibility

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
)

const parallelReviews = 16

// Material is whatever is about to be shown.
type Material struct {
	Items    []deletion.Item
	Warnings []deletion.Warning
	Results  []deletion.Result
	Blockers []deletion.Blocker
	Error    *deletion.Error
}

// Survey asks on behalf of one caller.
type Survey struct {
	Cluster     *cluster.Cluster
	Actor       *cluster.Actor
	Consistency deletion.Consistency
}

// Extend returns a visibility that also covers the material. On an error it returns the one that it was given, which
// hides whatever it does not cover.
func (s Survey) Extend(ctx context.Context, known deletion.Visibility, material Material) (deletion.Visibility, error) {
	if known.All {
		return known, nil
	}
	if len(known.Listable)+len(known.Unlistable) == 0 {
		all, err := s.Actor.Can(ctx, "list", "*", "*", "", "", s.Consistency)
		if err != nil {
			return known, err
		}
		if all {
			return deletion.Visibility{All: true}, nil
		}
	}
	names := material.names()
	questions := s.questions(known, names)
	if err := s.ask(ctx, questions); err != nil {
		return known, err
	}
	visible := known
	visible.Listable, visible.Unlistable = slices.Clone(known.Listable), slices.Clone(known.Unlistable)
	for _, q := range questions {
		if q.listable {
			visible.Listable = append(visible.Listable, q.scope)
		} else {
			visible.Unlistable = append(visible.Unlistable, q.scope)
		}
	}
	redactor := visible.Redactor()
	visible.HiddenCauses = hiddenCauses(redactor, known.HiddenCauses, material.Items)
	visible.Hides = visible.Hides || redactor.HidesAny(names)
	return visible, nil
}

type question struct {
	scope deletion.Scope
	// resource is empty for a word that only looked like a kind.
	resource string
	listable bool
}

// questions returns one question for each scope that known does not cover.
func (s Survey) questions(known deletion.Visibility, names deletion.Names) []question {
	var questions []question
	asked, askedInText := map[deletion.Scope]bool{}, map[deletion.Scope]bool{}
	note := func(scope deletion.Scope) {
		asked[scope], askedInText[deletion.Scope{Kind: scope.Kind, Namespace: scope.Namespace}] = true, true
	}
	add := func(scope deletion.Scope, resource string) {
		if !asked[scope] {
			questions = append(questions, question{scope: scope, resource: resource})
			note(scope)
		}
	}
	for _, scope := range slices.Concat(known.Listable, known.Unlistable) {
		note(scope)
	}
	for _, object := range names.Objects {
		if object.Resource != "" {
			add(object.Scope(), object.Resource)
		}
	}
	for _, mention := range names.Mentions {
		if askedInText[mention.Scope()] {
			continue
		}
		resources := s.Cluster.ResourcesOfKind(mention.Kind)
		for _, resource := range resources {
			add(deletion.Scope{Group: resource.Group, Kind: mention.Kind, Namespace: mention.Namespace}, resource.Resource)
		}
		if len(resources) == 0 {
			add(mention.Scope(), "")
		}
	}
	return questions
}

func (s Survey) ask(ctx context.Context, questions []question) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReviews)
	for i := range questions {
		q := &questions[i]
		if q.resource == "" {
			q.listable = true
			continue
		}
		group.Go(func() (err error) {
			q.listable, err = s.Actor.Can(ctx, "list", q.scope.Group, q.resource, q.scope.Namespace, "", s.Consistency)
			return err
		})
	}
	return group.Wait()
}

func (m Material) names() deletion.Names {
	return deletion.NamesIn(func(r *deletion.Redactor) {
		r.Change(deletion.Change{Items: m.Items, Plan: &deletion.Plan{Warnings: m.Warnings}, Results: m.Results, Blockers: m.Blockers})
		if m.Error != nil {
			_ = r.Error(*m.Error)
		}
	})
}

func hiddenCauses(redactor *deletion.Redactor, known []types.UID, items []deletion.Item) []types.UID {
	shown := make(map[types.UID]bool, len(items))
	for _, item := range items {
		shown[item.Object.UID] = redactor.Shows(item.Object)
	}
	hidden := slices.Clone(known)
	for _, item := range items {
		for _, uid := range item.Via {
			if !shown[uid] {
				hidden = append(hidden, uid)
			}
		}
	}
	slices.Sort(hidden)
	return slices.Compact(hidden)
}
