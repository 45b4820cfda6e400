// Command cmd starts a sandbox, prints how to reach it, and runs it until interrupted.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/cascade/cascade/deploy/sandbox"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	box, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer box.Stop()
	database, err := box.NewDatabase(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("export KUBECONFIG=%q\nexport CASCADE_DATABASE=%q\nexport PATH=\"$PATH\":%q\n",
		box.Kubeconfig(), database, filepath.Dir(box.Bin("kubectl")))
	fmt.Fprintln(os.Stderr, "Paste these lines into another terminal. Ctrl-C stops the sandbox and removes its data.")
	<-ctx.Done()
	return nil
}
