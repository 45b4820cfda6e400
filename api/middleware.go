package api

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/service/deletion"
)

const requestIDHeader = "X-Request-Id"

// What a request gathers for its log line.
type (
	callerKey     struct{}
	deletionIDKey struct{}
)

var plainRequestID = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// observe gives each request an id, a log line and its metrics.
func (s *server) observe(c *gin.Context) {
	began := time.Now()
	id := c.GetHeader(requestIDHeader)
	if !plainRequestID.MatchString(id) {
		id = rand.Text()
	}
	c.Header(requestIDHeader, id)
	c.Header("X-Content-Type-Options", "nosniff")
	if given := c.Param("id"); plainRequestID.MatchString(given) {
		c.Set(deletionIDKey{}, given)
	}
	// Deferred, so that a stream that is cut off by a panic is logged too.
	defer func() {
		route, status, took := "unmatched", c.Writer.Status(), time.Since(began)
		if c.FullPath() != "" {
			route = c.Request.Method + " " + c.FullPath()
		}
		s.metrics.Answered(route, status, took)
		level := slog.LevelInfo
		if status >= http.StatusInternalServerError {
			level = slog.LevelError
		} else if !strings.HasPrefix(c.FullPath(), "/v1/") {
			level = slog.LevelDebug
		}
		attrs := []slog.Attr{
			slog.String("request", id), slog.String("route", route), slog.Int("status", status), slog.Duration("took", took),
			slog.String("user", callerOf(c).User),
		}
		if deletionID := c.GetString(deletionIDKey{}); deletionID != "" {
			attrs = append(attrs, slog.String("deletion", deletionID))
		}
		if err := c.Errors.Last(); err != nil {
			attrs = append(attrs, slog.String("error", fmt.Sprintf("%.2000s", err)))
		}
		s.log.LogAttrs(c.Request.Context(), level, "request", attrs...)
	}()
	c.Next()
}

func (s *server) recoverPanic(c *gin.Context) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			s.fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	c.Next()
}

// authenticate guards every /v1 route.
func (s *server) authenticate(c *gin.Context) error {
	c.Header("Cache-Control", "no-store")
	caller, err := s.auth.Authenticate(c.Request)
	overreach, overreached := errors.AsType[*auth.ImpersonationError](err)
	if overreached {
		caller = overreach.Client
	} else if err != nil {
		return err
	}
	caller.SourceIP = c.ClientIP()
	c.Set(callerKey{}, caller)
	if err := s.service.Admit(c.Request.Context(), caller); err != nil || !overreached {
		return err
	}
	return s.service.DenyImpersonation(c.Request.Context(), caller, c.Request.Method+" "+c.FullPath(), overreach.Refusal)
}

func callerOf(c *gin.Context) deletion.Caller {
	value, _ := c.Get(callerKey{})
	caller, _ := value.(deletion.Caller)
	return caller
}
