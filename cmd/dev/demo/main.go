// Command demo undoes a kubectl deletion on a throwaway cluster, and then previews, deletes and audits a small app. On a
// terminal it then keeps serving until interrupted.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	s, err := setUp(ctx)
	if err != nil {
		return err
	}
	defer s.tearDown()
	if err := s.tour(ctx); err != nil || !term.IsTerminal(int(os.Stdout.Fd())) {
		return err
	}
	if err := s.installShop(ctx); err != nil {
		return err
	}
	fmt.Printf(invitation, s.url, s.token, s.box.Kubeconfig(), s.path)
	<-ctx.Done()
	fmt.Println("\nStopping.")
	return nil
}

const invitation = `
The shop is installed again, and Cascade is serving at %[1]s.

Open the console:

  %[1]s/#token=%[2]s

Or, in another terminal:

  export CASCADE_SERVER=%[1]s KUBECONFIG=%[3]q PATH=%[4]q:"$PATH"
  export CASCADE_TOKEN=%[2]s
  kubectl delete namespace shop --dry-run=server
  cascade delete namespace shop

Or call the API:

  curl -H "Authorization: Bearer %[2]s" %[1]s/v1/deletions

Ctrl-C stops everything and removes its data.
`
