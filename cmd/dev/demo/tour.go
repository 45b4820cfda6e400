package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// tour previews the shop's deletion, deletes it and shows the record.
func (s *stage) tour(ctx context.Context) error {
	fmt.Println("Installing a small shop...")
	if err := s.installShop(ctx); err != nil {
		return err
	}
	if err := s.show(ctx, "What would deleting it do?", "plan", "-n", "shop", "deploy/web", "svc/web", "sts/db"); err != nil {
		return err
	}
	err := s.show(ctx, "Delete it, with the Ingress and the claim that would have been left.",
		"delete", "-n", "shop", "deploy/web", "svc/web", "sts/db", "ing/shop", "--sweep", "all", "--reason", "Shop is retired", "--yes")
	if err != nil {
		return err
	}
	id, err := output(s.command(ctx, s.binary(), "list", "--output", "name"))
	if err != nil {
		return err
	}
	if err := s.show(ctx, "The record has one result for each object.", "get", id); err != nil {
		return err
	}
	if err := s.show(ctx, "Who deleted that claim, and why?", "audit", "objects", "--name", "data-db-0"); err != nil {
		return err
	}
	return s.show(ctx, "Has anyone changed the record?", "audit", "verify", "--server", s.url)
}

// show runs a command as if someone had typed it.
func (s *stage) show(ctx context.Context, purpose string, args ...string) error {
	typed := deletion.Each(args, func(arg string) string {
		if strings.Contains(arg, " ") {
			return strconv.Quote(arg)
		}
		return arg
	})
	fmt.Printf("\n# %s\n$ cascade %s\n", purpose, strings.Join(typed, " "))
	cmd := s.command(ctx, s.binary(), args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("cascade %s: %w", args[0], err)
	}
	return nil
}
