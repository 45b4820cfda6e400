package kube

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/reduce"
)

// smallestPage is the page of whole objects that is not tried any smaller.
const smallestPage = 20

// Count returns how many objects a place holds, if the server says.
func (c *Client) Count(ctx context.Context, at Place) (count int, known bool, err error) {
	first, err := c.Send(ctx, at, c.listOne(at))
	if err != nil {
		return 0, false, c.Explain(ctx, at.Resource, err)
	}
	header, err := meta.ListAccessor(first)
	if err != nil {
		return 0, false, c.Explain(ctx, at.Resource, &unreadable{at.Resource, err})
	}
	count = meta.LenList(first)
	if rest := header.GetRemainingItemCount(); rest != nil {
		return count + int(*rest), true, nil
	}
	return count, header.GetContinue() == "", nil
}

// Stream hands keep each object of a place as the cluster stores it, for as long as keep wants more. An object can
// come twice.
func (c *Client) Stream(ctx context.Context, at Place, keep func(types.UID, json.RawMessage) (more bool, err error)) error {
	if err := c.stream(ctx, at, keep); err != nil {
		return c.Explain(ctx, at.Resource, c.blame(ctx, at, err))
	}
	return nil
}

func (c *Client) stream(ctx context.Context, at Place, keep func(types.UID, json.RawMessage) (bool, error)) error {
	release, err := c.slots.acquire(ctx, at.Resource.Group)
	if err != nil {
		return err
	}
	defer release()
	for token, limit, more := "", objectPage, true; more; {
		var began bool
		var unkept error
		next, err := c.streamPage(ctx, at, token, limit, func(item json.RawMessage) error {
			began = true
			var identity struct {
				Metadata struct{ UID types.UID } `json:"metadata"`
			}
			if err := json.Unmarshal(item, &identity); err != nil {
				return err
			}
			more, unkept = keep(identity.Metadata.UID, item)
			return unkept
		})
		tooLarge := began || apierrors.IsTimeout(err)
		switch {
		case err != nil && tooLarge && unkept == nil && ctx.Err() == nil && limit > smallestPage:
			limit /= 5 // A page of large objects can outlast a request's time limit, and would do so on every attempt.
		case err != nil || next == "":
			return err
		default:
			token = next
		}
	}
	return nil
}

// streamPage holds one object at a time, since a page of Secrets can run to gigabytes. It returns the next page's token.
func (c *Client) streamPage(ctx context.Context, at Place, token string, limit int, each func(json.RawMessage) error) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestLimit)
	defer cancel()
	req := c.Request(http.MethodGet, at.Resource, at.Namespace, reduce.Unstructured, "").Param("limit", strconv.Itoa(limit))
	setParam(req, "continue", token)
	body, err := req.Stream(Quiet(ctx))
	if err != nil {
		return "", err
	}
	defer body.Close()

	var header metav1.ListMeta
	page := json.NewDecoder(body)
	err = eachMember(page, func() error {
		switch field, err := page.Token(); {
		case err != nil:
			return err
		case field == "metadata":
			return page.Decode(&header)
		case field != "items":
			return page.Decode(new(json.RawMessage))
		}
		return eachMember(page, func() error {
			var item json.RawMessage
			if err := page.Decode(&item); err != nil {
				return err
			}
			return each(item)
		})
	})
	return header.Continue, err
}

// eachMember calls read until the object or array that comes next has been read. Null counts as empty.
func eachMember(stream *json.Decoder, read func() error) error {
	if opening, err := stream.Token(); opening == nil || err != nil {
		return err
	}
	for stream.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := stream.Token()
	return err
}
