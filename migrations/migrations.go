// Package migrations embeds the numbered SQL that builds Cascade's tables, in goose's format.
//
// The two folders describe the same tables; the comments are in the Postgres files. Migrations only go up, because
// going down would discard the audit log.
package migrations

import "embed"

// Files holds the folders postgres and sqlite.
//
//go:embed postgres/*.sql sqlite/*.sql
var Files embed.FS
