// Package deploy has no code of its own. Its tests run the Helm chart and the compose file through the real tools.
package deploy
