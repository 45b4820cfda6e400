package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/service/deletion"
)

// streamPatience is how long a stream waits for a reader that has stopped reading.
const streamPatience = time.Minute

// @ID				streamEvents
// @Summary		Follow a deletion
// @Description	Its history and then each new step, as server-sent events whose data is an Event. The stream ends when the deletion is done.
// @Tags			deletions
// @Security		bearer
// @Produce		text/event-stream,application/problem+json
// @Param			id				path		string	true	"The deletion's id"
// @Param			Last-Event-ID	header		string	false	"Resume after this event"
// @Success		200				{object}	deletion.Event
// @Failure		default			{object}	deletion.Problem
// @Router			/v1/deletions/{id}/events [get]
func (s *server) streamEvents(c *gin.Context) error {
	if err := queryOf(c).done(); err != nil {
		return err
	}
	after := int64(-1)
	if given := c.GetHeader("Last-Event-ID"); given != "" {
		index, err := strconv.ParseUint(given, 10, 63)
		if err != nil {
			return deletion.Invalid("Last-Event-ID", "%.64q is not the id of an event", given)
		}
		after = int64(index)
	}
	ctx, release := s.untilDrained(c)
	defer release()
	stream := &eventStream{c: c, auth: s.auth, checked: time.Now()}
	err := s.service.Follow(ctx, callerOf(c), c.Param("id"), after, stream)
	if (ctx.Err() != nil || stream.lapsed) && c.Writer.Written() {
		// The reader has left, or will resume on another replica or with another token.
		return nil
	}
	return err
}

// eventStream writes server-sent events.
type eventStream struct {
	c    *gin.Context
	auth *auth.Authenticator
	// checked is when its token was last found good, and lapsed is set once it was not.
	checked time.Time
	lapsed  bool
}

func (e *eventStream) Send(event deletion.Event) error {
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	if event.ID == "" {
		return e.write(fmt.Sprintf("data: %s\n\n", data))
	}
	return e.write(fmt.Sprintf("id: %s\ndata: %s\n\n", event.ID, data))
}

// Idle sends a comment, which keeps proxies from closing a quiet stream.
func (e *eventStream) Idle() error {
	err := e.write(":\n\n")
	e.c.Writer.Flush()
	return err
}

func (e *eventStream) write(text string) error {
	if time.Since(e.checked) > time.Second {
		if _, err := e.auth.Authenticate(e.c.Request); err != nil {
			e.lapsed = true
			return err
		}
		e.checked = time.Now()
	}
	if !e.c.Writer.Written() {
		e.c.Header("Content-Type", "text/event-stream")
		e.c.Header("X-Accel-Buffering", "no")
	}
	keepStreaming(e.c)
	_, err := e.c.Writer.WriteString(text)
	return err
}

// keepStreaming moves the server's write deadline on, for a response that may rightly outlast it.
func keepStreaming(c *gin.Context) {
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(streamPatience))
}
