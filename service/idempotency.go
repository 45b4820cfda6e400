package service

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

// Call says who asks for a change.
type Call struct {
	Caller deletion.Caller
	// IdempotencyKey makes a repeat of the call give the same deletion. It may be empty.
	IdempotencyKey string
}

// Reply is the deletion that a call made or changed. Show it to the caller through Present.
type Reply struct {
	Record *deletion.Deletion
	// Replayed is set when an earlier call under the same key did the work.
	Replayed bool
}

// once runs do unless the call's key is already bound. do binds the reservation in the transaction of its change, so
// only success binds a key.
func once[B any](
	ctx context.Context, s *Service, call Call, operation string, body B, do func(*store.Reservation) (*deletion.Deletion, error),
) (Reply, error) {
	if call.IdempotencyKey == "" {
		record, err := do(nil)
		return Reply{Record: record}, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return Reply{}, fmt.Errorf("fingerprint the request: %w", err)
	}
	fingerprint := fmt.Sprintf("%x", sha256.Sum256(append([]byte(operation+"\n"), encoded...)))
	reservation, boundTo, err := s.store.Reserve(ctx, call.Caller.User, call.IdempotencyKey, fingerprint)
	if err != nil {
		return Reply{}, err
	}
	if boundTo != "" {
		record, err := s.readable(ctx, call.Caller, boundTo)
		return Reply{Record: record, Replayed: true}, err
	}
	record, err := do(reservation)
	if err != nil {
		s.store.Unreserve(context.WithoutCancel(ctx), reservation)
	}
	return Reply{Record: record}, err
}
