package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/service"
	"github.com/cascade/cascade/service/deletion"
)

// @ID listCoverageGaps
// @Summary List the times in which other tools' deletions could have gone unseen
// @Description The oldest comes first. One that lasts has no until.
// @Tags audit
// @Security bearer
// @Produce json,application/problem+json
// @Param cluster query string false "The cluster's name"
// @Param since query string false "Gaps that lasted until this or later; RFC 3339, or a date for 00:00 UTC"
// @Param until query string false "Gaps that began before this; RFC 3339, or a date for 00:00 UTC"
// @Param limit query int false "The page size" minimum(1) maximum(1000) default(100)
// @Param pageToken query string false "The last page's nextPageToken"
// @Success 200 {object} deletion.Page[deletion.Gap]
// @Failure default {object} deletion.Problem
// @Router /v1/audit/coverage [get]
func listGaps(c *gin.Context, auditor service.Auditor) error {
	q := queryOf(c)
	filter, request := q.period(), q.page()
	return answer(c, q, func(ctx context.Context) (deletion.Page[deletion.Gap], error) {
		return auditor.Gaps(ctx, filter, request)
	})
}

// @ID listOverrides
// @Summary Find who took off a protect or enforce label, or forced a finalizer or a pod
// @Description The newest comes first.
// @Tags audit
// @Security bearer
// @Produce json,application/problem+json
// @Param user query string false "Who did it"
// @Param cluster query string false "The cluster's name"
// @Param namespace query string false "The object's namespace, or a Namespace's name"
// @Param name query string false "The object's name"
// @Param uid query string false "The object's UID"
// @Param since query string false "At or after this; RFC 3339, or a date for 00:00 UTC"
// @Param until query string false "Before this; RFC 3339, or a date for 00:00 UTC"
// @Param limit query int false "The page size" minimum(1) maximum(1000) default(100)
// @Param pageToken query string false "The last page's nextPageToken"
// @Success 200 {object} deletion.Page[deletion.Override]
// @Failure default {object} deletion.Problem
// @Router /v1/audit/overrides [get]
func listOverrides(c *gin.Context, auditor service.Auditor) error {
	q := queryOf(c)
	filter, request := q.period(), q.page()
	filter.User, filter.Namespace, filter.Name, filter.UID = q.text("user"), q.text("namespace"), q.text("name"), q.text("uid")
	return answer(c, q, func(ctx context.Context) (deletion.Page[deletion.Override], error) {
		return auditor.Overrides(ctx, filter, request)
	})
}
