// Command cascade is the Cascade server and its command line.
package main

import (
	"os"

	"github.com/cascade/cascade/cmd/cascade/internal/cli"
)

// version is set by the linker in release builds.
var version string

func main() { os.Exit(cli.Main(version)) }
