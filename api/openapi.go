package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
	swaggerfiles "github.com/swaggo/files"
	ginswagger "github.com/swaggo/gin-swagger"

	"github.com/cascade/cascade/docs"
)

func routeDocs(router *gin.Engine) {
	router.GET("/openapi.json", func(c *gin.Context) { c.Data(http.StatusOK, "application/json", docs.OpenAPI) })
	ui := ginswagger.WrapHandler(swaggerfiles.NewHandler(), ginswagger.URL("../openapi.json"), func(config *ginswagger.Config) {
		config.Title = "Cascade API"
	})
	toIndex := func(c *gin.Context) { c.Redirect(http.StatusFound, "/docs/index.html") }
	router.GET("/docs", toIndex)
	router.GET("/docs/*file", func(c *gin.Context) {
		if c.Param("file") == "/" {
			toIndex(c)
			return
		}
		ui(c)
	})
}
