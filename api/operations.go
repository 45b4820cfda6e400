package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/api/console"
	"github.com/cascade/cascade/service/deletion"
)

// health is the answer of the probes.
type health struct {
	// ok, or degraded while a cluster or part of its index is down.
	Status   string          `json:"status"`
	Clusters []clusterHealth `json:"clusters,omitempty"`
} //	@name	Health

// clusterHealth leaves out what only a caller with a token may learn, such as the names of kinds.
type clusterHealth struct {
	Name         string `json:"name"`
	Reachable    bool   `json:"reachable"`
	IndexSynced  bool   `json:"indexSynced"`
	IndexHealthy bool   `json:"indexHealthy"`
} //	@name	ClusterHealth

func (s *server) routeOperations(router *gin.Engine) {
	router.GET("/healthz", healthz)
	router.GET("/readyz", s.handle(s.readyz))
	router.GET("/metrics", gin.WrapH(s.metrics.Handler()))
	router.Match([]string{http.MethodGet, http.MethodHead}, "/", s.handle(func(c *gin.Context) error {
		return console.ServePage(c.Writer, s.auth.Console())
	}))
	router.POST("/"+auth.RedeemPath, s.handle(s.redeem))
	router.GET("/console/*file", s.handle(func(c *gin.Context) error {
		return console.ServeFile(c.Writer, c.Request, c.Param("file"))
	}))
}

// redeem is the console's own, and no part of the API.
func (s *server) redeem(c *gin.Context) error {
	const maxForm = 16 << 10
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxForm)
	code, verifier := c.PostForm("code"), c.PostForm("code_verifier")
	if code == "" || verifier == "" {
		return deletion.Invalid("code", "is required, with code_verifier")
	}
	grant, err := s.auth.Redeem(c.Request.Context(), code, verifier, c.PostForm("redirect_uri"))
	if err == nil {
		c.Header("Cache-Control", "no-store")
		c.JSON(http.StatusOK, grant)
	}
	return err
}

// @ID			healthz
// @Summary	Say that the process is alive
// @Tags		operations
// @Produce	json
// @Success	200	{object}	health
// @Router		/healthz [get]
func healthz(c *gin.Context) { c.JSON(http.StatusOK, health{Status: "ok"}) }

// @ID				readyz
// @Summary		Say whether deletions can be recorded
// @Description	A cluster that is down does not fail it: the other clusters and the audit trail are still served.
// @Tags			operations
// @Produce		json,application/problem+json
// @Success		200		{object}	health
// @Failure		default	{object}	deletion.Problem
// @Router			/readyz [get]
func (s *server) readyz(c *gin.Context) error {
	if err := s.service.Ready(c.Request.Context()); err != nil {
		return err
	}
	answer := health{Status: "ok"}
	answer.Clusters = deletion.Each(s.service.Clusters(), func(info deletion.ClusterInfo) clusterHealth {
		if !info.Reachable || !info.Index.Healthy {
			answer.Status = "degraded"
		}
		return clusterHealth{Name: info.Name, Reachable: info.Reachable, IndexSynced: info.Index.Synced, IndexHealthy: info.Index.Healthy}
	})
	c.JSON(http.StatusOK, answer)
	return nil
}
