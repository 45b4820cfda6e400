package service

import (
	"context"

	"github.com/cascade/cascade/service/authz"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

// Get returns a deletion's record. Show it to the caller through Present.
func (s *Service) Get(ctx context.Context, caller deletion.Caller, id string) (*deletion.Deletion, error) {
	return s.readable(ctx, caller, id)
}

// Present returns a record as the caller may see it, with its first items and results.
func (s *Service) Present(ctx context.Context, caller deletion.Caller, record *deletion.Deletion) (deletion.Deletion, error) {
	whole := *record
	first := deletion.PageRequest{Limit: deletion.MaxPageSize}
	switch loaded := len(whole.Plan.Items); {
	case loaded > first.Limit:
		whole.Plan.Items, whole.Plan.NextPageToken = whole.Plan.Items[:first.Limit], store.PlanPageToken(whole.ID, first.Limit)
	case loaded < whole.Plan.Summary.Total():
		page, err := s.store.PlanPage(ctx, whole.ID, "", first)
		if err != nil {
			return deletion.Deletion{}, err
		}
		whole.Plan.Items, whole.Plan.NextPageToken = page.Items, page.NextPageToken
	}
	if summary := whole.Results.Summary; summary.Total > summary.Pending {
		page, err := s.store.ResultPage(ctx, whole.ID, "", first)
		if err != nil {
			return deletion.Deletion{}, err
		}
		whole.Results.Items, whole.Results.NextPageToken = page.Items, page.NextPageToken
	}
	return shown(caller, whole), nil
}

// List returns the deletions that the caller may read, newest first, without their items.
func (s *Service) List(
	ctx context.Context, caller deletion.Caller, filter deletion.Filter, request deletion.PageRequest,
) (deletion.Page[deletion.Deletion], error) {
	filter, err := s.listFilter(ctx, caller, filter)
	if err != nil {
		return deletion.Page[deletion.Deletion]{}, err
	}
	page, err := s.store.List(ctx, filter, authz.Readable(caller), request)
	page.Items = deletion.Each(page.Items, func(record deletion.Deletion) deletion.Deletion { return shown(caller, record) })
	return page, err
}

// Plan returns a page of a deletion's items, of one fate or of all.
func (s *Service) Plan(
	ctx context.Context, caller deletion.Caller, id string, fate deletion.Fate, request deletion.PageRequest,
) (page deletion.Page[deletion.Item], err error) {
	record, err := s.readable(ctx, caller, id)
	if err != nil {
		return page, err
	}
	page, err = s.store.PlanPage(ctx, id, fate, request)
	page.Items = deletion.Each(page.Items, redactorFor(caller, record).Item)
	return page, err
}

// Results returns a page of a deletion's results, of one outcome or of all.
func (s *Service) Results(
	ctx context.Context, caller deletion.Caller, id string, outcome deletion.Outcome, request deletion.PageRequest,
) (page deletion.Page[deletion.Result], err error) {
	record, err := s.readable(ctx, caller, id)
	if err != nil {
		return page, err
	}
	page, err = s.store.ResultPage(ctx, id, outcome, request)
	page.Items = deletion.Each(page.Items, redactorFor(caller, record).Result)
	return page, err
}
