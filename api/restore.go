package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/service/deletion"
)

// @ID restoreDeletion
// @Summary Re-create what a deletion removed
// @Description For the requester and auditors, with their own cluster rights. It never overwrites, and is safe to repeat.
// @Description The answer is 200 even when some objects failed: read the summary.
// @Tags actions
// @Security bearer
// @Accept json
// @Produce json,application/problem+json
// @Param id path string true "The deletion's id"
// @Param request body deletion.RestoreRequest false "Whether to only show what would come back, and why"
// @Param wait query string false "Accepted as on the other actions. A restore always answers when it has ended"
// @Param Idempotency-Key header string false "Makes a retry write nothing, and answer with the caller's latest restore"
// @Success 200 {object} deletion.Restoration
// @Header 200 {string} Idempotent-Replayed "true when an earlier call under this key did the work"
// @Failure default {object} deletion.Problem
// @Router /v1/deletions/{id}/restore [post]
func (s *server) restore(c *gin.Context) error {
	call, _, raw, err := s.readPost(c)
	if err != nil {
		return err
	}
	body, err := decode[deletion.RestoreRequest](raw)
	if err != nil {
		return err
	}
	restoration, replayed, err := s.service.Restore(c.Request.Context(), call, c.Param("id"), body)
	if err != nil {
		return err
	}
	if replayed {
		c.Header("Idempotent-Replayed", "true")
	}
	c.JSON(http.StatusOK, restoration)
	return nil
}

// @ID eraseSnapshots
// @Summary Erase a deletion's snapshots for good
// @Description For cascade:auditors. The record stays and still verifies; a restore is no longer possible.
// @Tags actions
// @Security bearer
// @Produce json,application/problem+json
// @Param id path string true "The deletion's id"
// @Param reason query string false "Why; kept in the record"
// @Param Idempotency-Key header string false "Makes a retry give the same answer"
// @Success 200 {object} deletion.Deletion
// @Failure default {object} deletion.Problem
// @Router /v1/deletions/{id}/snapshots [delete]
func (s *server) eraseSnapshots(c *gin.Context) error {
	q := queryOf(c)
	body := deletion.DecisionRequest{Reason: q.text("reason")}
	if err := q.done(); err != nil {
		return err
	}
	call, err := callOf(c)
	if err != nil {
		return err
	}
	reply, err := s.service.EraseSnapshots(c.Request.Context(), call, c.Param("id"), body)
	if err != nil {
		return err
	}
	return s.reply(c, http.StatusOK, reply, "", 0)
}
