package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/service"
	"github.com/cascade/cascade/service/deletion"
)

func (s *server) routeDeletions(v1 *gin.RouterGroup) {
	v1.POST("/deletions", s.handle(s.createDeletion))
	v1.GET("/deletions", s.handle(s.listDeletions))
	v1.GET("/deletions/:id", s.handle(s.getDeletion))
	v1.GET("/deletions/:id/plan", s.handle(s.listPlanItems))
	v1.GET("/deletions/:id/results", s.handle(s.listResults))
}

// @ID			createDeletion
// @Summary	Preview or start a deletion
// @Description	A dry run saves the plan and answers 200. Anything else is recorded before the first DELETE and answers 202.
// @Tags		deletions
// @Security	bearer
// @Accept		json
// @Produce	json,application/problem+json
// @Param		request			body		deletion.Request	true	"What to delete, and how"
// @Param		wait			query		string				false	"Hold the answer until it is done, Blocked or AwaitingApproval; at most 60s"
// @Param		Idempotency-Key	header		string				false	"Makes a retry give the same deletion"
// @Success	200,202			{object}	deletion.Deletion
// @Header		200,202			{string}	Location			"The deletion's URL"
// @Header		200,202			{string}	Idempotent-Replayed	"true when an earlier call under this key did the work"
// @Failure	default			{object}	deletion.Problem
// @Router		/v1/deletions [post]
func (s *server) createDeletion(c *gin.Context) error {
	call, wait, body, err := s.readPost(c)
	if err != nil {
		return err
	}
	request, err := decodeRequest(body)
	if err != nil {
		return err
	}
	reply, err := s.service.Submit(c.Request.Context(), call, request)
	if err != nil {
		return err
	}
	if request.DryRun {
		return s.reply(c, http.StatusOK, reply, "", 0)
	}
	return s.reply(c, http.StatusAccepted, reply, "", wait)
}

// readPost reads what every POST that answers a Deletion takes.
func (s *server) readPost(c *gin.Context) (call service.Call, wait time.Duration, body []byte, err error) {
	q := queryOf(c)
	wait = q.wait()
	if err = q.done(); err != nil {
		return call, 0, nil, err
	}
	if call, err = callOf(c); err != nil {
		return call, 0, nil, err
	}
	body, err = s.readBody(c)
	return call, wait, body, err
}

func (s *server) reply(c *gin.Context, status int, reply service.Reply, from deletion.State, wait time.Duration) error {
	c.Set(deletionIDKey{}, reply.Record.ID)
	c.Header("Location", "/v1/deletions/"+reply.Record.ID)
	if reply.Replayed {
		c.Header("Idempotent-Replayed", "true")
	}
	return s.show(c, status, reply.Record, from, wait)
}

// show answers with a deletion, after waiting for it to end or to leave the state from.
func (s *server) show(c *gin.Context, status int, record *deletion.Deletion, from deletion.State, wait time.Duration) error {
	ctx, latest := c.Request.Context(), record
	if wait > 0 {
		held, release := s.untilDrained(c)
		defer release()
		held, cancel := context.WithTimeout(held, wait)
		defer cancel()
		latest = s.service.Await(ctx, record, from, held.Done())
	}
	shown, err := s.service.Present(ctx, callerOf(c), latest)
	if err != nil && latest != record {
		// The database failed during the wait. A 503 would say that nothing was accepted.
		shown, err = s.service.Present(ctx, callerOf(c), record)
	}
	if err != nil {
		return err
	}
	// c.JSON would copy the answer, which is the largest thing that a preview allocates.
	c.Header("Content-Type", "application/json; charset=utf-8")
	c.Status(status)
	if err := json.NewEncoder(c.Writer).Encode(shown); !c.Writer.Written() {
		return err
	}
	return nil
}

// @ID			getDeletion
// @Summary	Read a deletion
// @Tags		deletions
// @Security	bearer
// @Produce	json,application/problem+json
// @Param		id		path		string	true	"The deletion's id"
// @Param		wait	query		string	false	"Hold the answer until it is done, or becomes Blocked or AwaitingApproval; at most 60s"
// @Success	200		{object}	deletion.Deletion
// @Failure	default	{object}	deletion.Problem
// @Router		/v1/deletions/{id} [get]
func (s *server) getDeletion(c *gin.Context) error {
	q := queryOf(c)
	wait := q.wait()
	if err := q.done(); err != nil {
		return err
	}
	record, err := s.service.Get(c.Request.Context(), callerOf(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.show(c, http.StatusOK, record, record.State, wait)
}

// @ID			listDeletions
// @Summary	List deletions, newest first
// @Description	Saved plans appear only with state=Planned. Namespace, kind and name match any one object of a deletion.
// @Tags		deletions
// @Security	bearer
// @Produce	json,application/problem+json
// @Param		state		query		deletion.State	false	"Its state"
// @Param		user		query		string			false	"Who asked"
// @Param		approver	query		string			false	"Who approved"
// @Param source query string false "API, or Cluster for what other tools deleted"
// @Param team query string false "A team whose namespace it touched, as that was labelled then"
// @Param group query string false "A group that the requester was in"
// @Param awaiting query string false "me, for what the caller can approve now: deletions, and restores of them"
// @Param batch query string false "The batch of one burst of such deletions"
// @Param scheduleId query string false "The runs of one schedule"
// @Param		cluster		query		string			false	"The cluster's name"
// @Param		namespace	query		string			false	"An object's namespace, or a Namespace's name"
// @Param		kind		query		string			false	"An object's kind, such as Deployment"
// @Param		name		query		string			false	"An object's name"
// @Param		label		query		[]string		false	"A label of the request, as key=value"	collectionFormat(multi)
// @Param		since		query		string			false	"Inclusive; RFC 3339, or a date for 00:00 UTC"
// @Param		until		query		string			false	"Exclusive; RFC 3339, or a date for 00:00 UTC"
// @Param		limit		query		int				false	"The page size"	minimum(1)	maximum(1000)	default(100)
// @Param		pageToken	query		string			false	"The last page's nextPageToken"
// @Success	200			{object}	deletion.Page[deletion.Deletion]
// @Failure	default		{object}	deletion.Problem
// @Router		/v1/deletions [get]
func (s *server) listDeletions(c *gin.Context) error {
	q := queryOf(c)
	filter, request := q.filter(), q.page()
	filter.AwaitingMe = term(q, "awaiting", []string{"me"}) != ""
	return answer(c, q, func(ctx context.Context) (deletion.Page[deletion.Deletion], error) {
		return s.service.List(ctx, callerOf(c), filter, request)
	})
}

// @ID			listPlanItems
// @Summary	Page through a deletion's plan
// @Tags		deletions
// @Security	bearer
// @Produce	json,application/problem+json
// @Param		id			path		string			true	"The deletion's id"
// @Param		fate		query		deletion.Fate	false	"Only items of this fate"
// @Param kind query string false "Only items of this kind, in any of kubectl's spellings"
// @Param		limit		query		int				false	"The page size"	minimum(1)	maximum(1000)	default(100)
// @Param		pageToken	query		string			false	"The last page's nextPageToken"
// @Success	200			{object}	deletion.Page[deletion.Item]
// @Failure	default		{object}	deletion.Problem
// @Router		/v1/deletions/{id}/plan [get]
func (s *server) listPlanItems(c *gin.Context) error {
	q := queryOf(c)
	fate, kind, request := term(q, "fate", deletion.Fates), q.text("kind"), q.page()
	return answer(c, q, func(ctx context.Context) (deletion.Page[deletion.Item], error) {
		return s.service.Plan(ctx, callerOf(c), c.Param("id"), fate, kind, request)
	})
}

// @ID			listResults
// @Summary	Page through a deletion's results
// @Tags		deletions
// @Security	bearer
// @Produce	json,application/problem+json
// @Param		id			path		string				true	"The deletion's id"
// @Param		outcome		query		deletion.Outcome	false	"Only results with this outcome"
// @Param		limit		query		int					false	"The page size"	minimum(1)	maximum(1000)	default(100)
// @Param		pageToken	query		string				false	"The last page's nextPageToken"
// @Success	200			{object}	deletion.Page[deletion.Result]
// @Failure	default		{object}	deletion.Problem
// @Router		/v1/deletions/{id}/results [get]
func (s *server) listResults(c *gin.Context) error {
	q := queryOf(c)
	outcome, request := term(q, "outcome", deletion.Outcomes), q.page()
	return answer(c, q, func(ctx context.Context) (deletion.Page[deletion.Result], error) {
		return s.service.Results(ctx, callerOf(c), c.Param("id"), outcome, request)
	})
}

// answer sends what read returns, once the query has been found good.
func answer[T any](c *gin.Context, q *query, read func(context.Context) (T, error)) error {
	if err := q.done(); err != nil {
		return err
	}
	value, err := read(c.Request.Context())
	if err == nil {
		c.JSON(http.StatusOK, value)
	}
	return err
}
