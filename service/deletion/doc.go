// Package deletion is Cascade's vocabulary: requests, plans, results, states and errors.
//
// The same types serve the HTTP API, the Go client, the database and the audit log, so a released field is never
// renamed or removed. The package imports nothing else of Cascade.
package deletion
