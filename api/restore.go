package api

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/service/deletion"
)

// defaultRestoreWait leaves time to answer before the server's write timeout.
const defaultRestoreWait = 4 * time.Minute

// @ID restoreDeletion
// @Summary Re-create what a deletion removed
// @Description For the requester and auditors, with their own cluster rights. It never overwrites, and is safe to repeat.
// @Description The answer is 200 once it is done, even when some objects failed: read the state. It is 202 while the
// @Description restore goes on, which it does without the caller: follow Location. A dry run always answers at its end.
// @Tags actions
// @Security bearer
// @Accept json
// @Produce json,application/problem+json
// @Param id path string true "The deletion's id"
// @Param request body deletion.RestoreRequest false "Whether to only show what would come back, whether to restore its whole batch, and why"
// @Param wait query string false "How long to wait for its end, up to 60s. Without it, four minutes"
// @Param Idempotency-Key header string false "Makes a retry write nothing, and answer with the caller's latest restore"
// @Success 200 {object} deletion.Restoration
// @Success 202 {object} deletion.Restoration
// @Header 202 {string} Location "Where to follow it"
// @Header 200 {string} Idempotent-Replayed "true when an earlier call under this key did the work"
// @Failure default {object} deletion.Problem
// @Router /v1/deletions/{id}/restore [post]
func (s *server) restore(c *gin.Context) error {
	call, wait, raw, err := s.readPost(c)
	if err != nil {
		return err
	}
	body, err := decode[deletion.RestoreRequest](raw)
	if err != nil {
		return err
	}
	if c.Query("wait") == "" {
		wait = defaultRestoreWait
	}
	held, cancel := s.holdFor(c, wait)
	defer cancel()
	// A large dry run can outlast the write timeout, which starts again once there is an answer.
	deadline := http.NewResponseController(c.Writer)
	_ = deadline.SetWriteDeadline(time.Time{})
	restoration, replayed, err := s.service.Restore(c.Request.Context(), call, c.Param("id"), body, held)
	_ = deadline.SetWriteDeadline(time.Now().Add(defaultRestoreWait))
	if err != nil {
		return err
	}
	if replayed {
		c.Header("Idempotent-Replayed", "true")
	}
	status := http.StatusOK
	if !restoration.Done {
		status = http.StatusAccepted
		c.Header("Location", "/v1/deletions/"+restoration.DeletionID+"/restore?restoreId="+restoration.ID)
	}
	c.JSON(status, restoration)
	return nil
}

// @ID getRestoration
// @Summary Read or follow a restore
// @Description For the requester and auditors. Its results are there once it is done.
// @Tags actions
// @Security bearer
// @Produce json,application/problem+json
// @Param id path string true "The deletion's id"
// @Param restoreId query string false "The restore's id. Without it, the latest"
// @Param wait query string false "How long to wait for its end, up to 60s"
// @Success 200 {object} deletion.Restoration
// @Failure default {object} deletion.Problem
// @Router /v1/deletions/{id}/restore [get]
func (s *server) getRestoration(c *gin.Context) error {
	q := queryOf(c)
	name, wait := q.text("restoreId"), q.wait()
	if err := q.done(); err != nil {
		return err
	}
	held, cancel := s.holdFor(c, wait)
	defer cancel()
	restoration, err := s.service.Restoration(c.Request.Context(), callerOf(c), c.Param("id"), name, held)
	if err != nil {
		return err
	}
	c.JSON(http.StatusOK, restoration)
	return nil
}

// holdFor returns a channel that is closed when a request has been held long enough.
func (s *server) holdFor(c *gin.Context, wait time.Duration) (<-chan struct{}, context.CancelFunc) {
	held, release := s.untilDrained(c)
	timer := time.AfterFunc(wait, release)
	return held.Done(), func() {
		timer.Stop()
		release()
	}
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
