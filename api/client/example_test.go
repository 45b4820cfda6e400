package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/service/deletion"
)

var (
	ctx     = context.Background()
	cascade *client.Client
	web     = deletion.Request{Targets: []deletion.Target{{Kind: "Deployment", Namespace: "shop", Name: "web"}}}
)

// Preview a deletion, execute that plan, and wait for it.
func Example() {
	cascade, err := client.New(client.Config{Server: os.Getenv("CASCADE_SERVER"), Token: os.Getenv("CASCADE_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}
	d, err := cascade.Plan(ctx, deletion.Request{
		Targets: []deletion.Target{{Kind: "Deployment", Namespace: "shop", Name: "web"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Executing accepts whatever the plan shows, so look first.
	if len(d.Plan.Warnings) > 0 {
		log.Fatal(d.Plan.Warnings[0].Message)
	}
	if _, err := cascade.Execute(ctx, d.ID, deletion.ExecuteRequest{Reason: "Shop is retired"}); err != nil {
		log.Fatal(err)
	}
	if d, err = cascade.Wait(ctx, d.ID); err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.State, d.Results.Summary.Deleted)
}

// A portal deletes as its user, once for each ticket however often its job is run.
func ExampleClient_As() {
	d, err := cascade.As("alice@example.com", "team-shop").Delete(ctx, web, client.IdempotencyKey("OPS-142"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Requester.User, "through", d.Requester.Client)
}

func ExampleClient_Events() {
	d, err := cascade.Delete(ctx, web)
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range cascade.Events(ctx, d.ID, "") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(event.State, event.Summary.Pending, "to go")
	}
}

func ExampleClient_List() {
	for d, err := range cascade.List(ctx, deletion.Filter{Namespace: "shop", Since: time.Now().AddDate(0, 0, -7)}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(d.CreatedAt, d.Requester.User, d.State)
	}
}

func ExampleError() {
	_, err := cascade.Delete(ctx, web)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Code == deletion.CodeDangerNotAcknowledged {
		for _, danger := range refusal.Warnings {
			fmt.Println(danger.Code, danger.Message)
		}
	}
}
