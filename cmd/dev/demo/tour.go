package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// tour undoes a deletion by kubectl. Then it previews the shop's deletion, deletes it and shows the record.
func (s *stage) tour(ctx context.Context) error {
	fmt.Println("Installing a small shop...")
	if err := s.installShop(ctx); err != nil {
		return err
	}
	if err := s.undoMistake(ctx); err != nil {
		return err
	}
	if err := s.show(ctx, "What would deleting the shop do?", "plan", "-n", "shop", "deploy/web", "svc/web", "sts/db"); err != nil {
		return err
	}
	err := s.show(ctx, "Delete it, with the Ingress and the claim that would have been left.",
		"delete", "-n", "shop", "deploy/web", "svc/web", "sts/db", "ing/shop", "--sweep", "all", "--reason", "Shop is retired", "--yes")
	if err != nil {
		return err
	}
	id, err := s.lastID(ctx)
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

func (s *stage) lastID(ctx context.Context) (string, error) {
	return output(s.command(ctx, s.binary(), "list", "--output", "name", "--limit", "1"))
}

func (s *stage) undoMistake(ctx context.Context) error {
	if err := s.showRun(ctx, s.box.Bin("kubectl"), "Someone deletes the wrong thing.", "delete", "-n", "shop", "deploy/web", "--as", "demo"); err != nil {
		return err
	}
	id, err := s.lastID(ctx)
	if err == nil {
		_, err = output(s.command(ctx, s.binary(), "get", id, "--wait"))
	}
	if err != nil {
		return err
	}
	if err := s.show(ctx, "What went, and who did it?", "audit", "objects", "-n", "shop"); err != nil {
		return err
	}
	if err := s.show(ctx, "Undo it.", "restore", id); err != nil {
		return err
	}
	return s.awaitShop(ctx)
}

// show runs one of Cascade's commands as if someone had typed it.
func (s *stage) show(ctx context.Context, purpose string, args ...string) error {
	return s.showRun(ctx, s.binary(), purpose, args...)
}

func (s *stage) showRun(ctx context.Context, program, purpose string, args ...string) error {
	typed := deletion.Each(args, func(arg string) string {
		if strings.Contains(arg, " ") {
			return strconv.Quote(arg)
		}
		return arg
	})
	fmt.Printf("\n# %s\n$ %s %s\n", purpose, filepath.Base(program), strings.Join(typed, " "))
	cmd := s.command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w", filepath.Base(program), args[0], err)
	}
	return nil
}
