package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"

	"github.com/cascade/cascade/service/deletion"
)

var errStreamEnded = errors.New("the event stream ended before the deletion did")

// Events yields a deletion's history and then each new step, until the deletion is done. It starts past the event
// whose ID is after, or at the beginning for "". A stream that breaks is resumed, and no event is lost or repeated.
func (c *Client) Events(ctx context.Context, id, after string) iter.Seq2[deletion.Event, error] {
	return func(yield func(deletion.Event, error) bool) {
		f := follower{client: c, id: id, after: after, yield: yield, pace: backoff{budget: c.retryFor}}
		for {
			err := f.connect(ctx)
			if err == nil {
				return
			}
			if err := f.pace.after(ctx, err); err != nil {
				yield(deletion.Event{}, err)
				return
			}
		}
	}
}

// follower is one iteration over a deletion's events, across connections.
type follower struct {
	client    *Client
	id, after string
	yield     func(deletion.Event, error) bool
	pace      backoff
	// started is set once an event was yielded, and done once the deletion is known to be done.
	started, done bool
}

// connect reads one stream. It returns nil when nothing more is to be yielded.
func (f *follower) connect(ctx context.Context) error {
	call := get(deletionPath(f.id, "/events"), nil)
	if f.after != "" {
		call.header = http.Header{"Last-Event-Id": {f.after}}
	}
	response, err := f.client.send(ctx, call)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	// Cascade sends each event as one data line, which holds its id too.
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return f.ended(ctx)
		} else if err != nil {
			return err
		}
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		if !isData {
			if line[0] == ':' && !f.done {
				f.recovered()
			}
			continue
		}
		var event deletion.Event
		if err := json.Unmarshal(data, &event); err != nil {
			return fmt.Errorf("read an event: %w", err)
		}
		// A saved plan's one event has no id, so every stream opens with it.
		if event.ID == "" && f.started {
			continue
		}
		f.recovered()
		f.after, f.started, f.done = event.ID, true, event.Done
		if !f.yield(event, nil) {
			return nil
		}
	}
}

func (f *follower) recovered() { f.pace = backoff{budget: f.pace.budget} }

// ended tells the end of a deletion from a server that is shutting down. A stream resumed past the last event shows
// neither, so the record decides, and one more stream then brings whatever happened in between.
func (f *follower) ended(ctx context.Context) error {
	if f.done {
		return nil
	}
	if !f.started {
		record, err := f.client.Get(ctx, f.id)
		if err != nil {
			return err
		}
		if f.done = record.Done; f.done {
			return f.connect(ctx)
		}
	}
	return errStreamEnded
}
