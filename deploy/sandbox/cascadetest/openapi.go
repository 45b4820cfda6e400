package cascadetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/cascade/cascade/docs"
)

var router = sync.OnceValues(func() (routers.Router, error) {
	var document openapi2.T
	if err := json.Unmarshal(docs.OpenAPI, &document); err != nil {
		return nil, err
	}
	converted, err := openapi2conv.ToV3(&document)
	if err != nil {
		return nil, err
	}
	// Clients must tolerate new fields, but the server must not send any that the document lacks.
	for name, schema := range converted.Components.Schemas {
		if len(schema.Value.Properties) > 0 && !strings.HasPrefix(name, "v1.") {
			schema.Value.AdditionalProperties = openapi3.AdditionalProperties{Has: new(false)}
		}
	}
	converted.Servers = nil
	return legacy.NewRouter(converted)
})

// conforms checks a JSON response against the OpenAPI document.
func conforms(request *http.Request, response Response) error {
	routes, err := router()
	if err != nil {
		return err
	}
	route, parameters, err := routes.FindRoute(request)
	if err != nil {
		if strings.HasPrefix(request.URL.Path, "/v1/") && response.Status < http.StatusBadRequest {
			return fmt.Errorf("the route is missing: %w", err)
		}
		return nil
	}
	contentType := response.Header.Get("Content-Type")
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route},
		Status:                 response.Status,
		Header:                 response.Header,
		Options: &openapi3filter.Options{
			IncludeResponseStatus: true,
			ExcludeResponseBody:   !strings.Contains(contentType, "/json") && !strings.Contains(contentType, "+json"),
		},
	}
	return openapi3filter.ValidateResponse(request.Context(), input.SetBodyBytes(response.Body))
}
