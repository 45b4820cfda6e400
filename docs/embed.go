// Package docs embeds the OpenAPI document that swag generates from the handlers in package api.
package docs

import _ "embed"

// OpenAPI is the API's description, in OpenAPI 2.0.
//
//go:embed swagger.json
var OpenAPI []byte
