package cluster

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// A page is held whole while it is decoded, and each one costs the server a count of what remains.
const metadataPage, objectPage = 2000, 500

// scope is what one list covers. The name and the selector may be empty.
type scope struct {
	place
	name, labelSelector string
}

func placeOf(r *plan.Resource, namespace string) place {
	if !r.Namespaced {
		namespace = ""
	}
	return place{r, namespace}
}

// Get reads one object live. It returns nil when there is none.
func (c *Cluster) Get(ctx context.Context, r *plan.Resource, namespace, name string) (*plan.Object, error) {
	if name == "" || r.Namespaced && namespace == "" {
		return nil, deletion.Errorf(deletion.CodeInvalidRequest, "a name, and for a namespaced kind a namespace, is required")
	}
	obj, err := c.get(ctx, placeOf(r, namespace), name)
	return obj, c.explain(ctx, r, err)
}

// List reads a kind live, in one namespace or in all. The selector may be empty.
func (c *Cluster) List(ctx context.Context, r *plan.Resource, namespace, labelSelector string) ([]*plan.Object, error) {
	if _, err := labels.Parse(labelSelector); err != nil {
		return nil, deletion.Errorf(deletion.CodeInvalidRequest, "labelSelector: %v", err)
	}
	objects, err := c.list(ctx, scope{place: placeOf(r, namespace), labelSelector: labelSelector}, time.Now())
	return slices.Clone(objects), c.explain(ctx, r, err)
}

func (c *Cluster) get(ctx context.Context, at place, name string) (*plan.Object, error) {
	if !fitsInPath(at.namespace) || !fitsInPath(name) {
		return nil, nil
	}
	var found *plan.Object
	err := c.whileServed(ctx, at.resource, func(r *plan.Resource) error {
		at.resource = r
		readings := reduce.Readings(r)
		if len(readings) == 1 {
			req := c.api.request(http.MethodGet, r, at.namespace, readings[0].Form, asMetadata).Name(name)
			obj, err := c.send(ctx, at, req)
			if err == nil {
				found = reduced(readings[0], obj)
			} else if missingName(err) != name {
				return err
			}
			return nil
		}
		// Only a list can tell, from metadata alone, which reading an object falls under.
		for _, reading := range readings {
			_, err := c.listPages(ctx, scope{place: at, name: name}, reading, func(page []*plan.Object) {
				if len(page) > 0 {
					found = page[0]
				}
			})
			if err != nil || found != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

// fitsInPath reports whether an object could have this name at all.
func fitsInPath(name string) bool { return len(rest.IsValidPathSegmentName(name)) == 0 }

// list returns what a list that began after asked found in the scope. Other readers share the slice.
func (c *Cluster) list(ctx context.Context, in scope, asked time.Time) ([]*plan.Object, error) {
	if !fitsInPath(in.namespace) {
		return nil, nil
	}
	// Lists from before an outage may still hold the slots.
	if err := c.api.outage.err(ctx); err != nil {
		return nil, err
	}
	return c.lists.do(ctx, in, asked, func(ctx context.Context, begin func()) ([]*plan.Object, error) {
		release, err := c.slots.acquire(ctx, in.resource.Group)
		if err != nil {
			return nil, err
		}
		defer release()
		begin()
		var objects []*plan.Object
		err = c.whileServed(ctx, in.resource, func(r *plan.Resource) (err error) {
			served := in
			served.resource = r
			objects, err = c.listAll(ctx, served)
			if apierrors.IsResourceExpired(err) { // The snapshot was compacted between two pages.
				objects, err = c.listAll(ctx, served)
			}
			return err
		})
		return objects, err
	})
}

func (c *Cluster) listAll(ctx context.Context, in scope) ([]*plan.Object, error) {
	var objects []*plan.Object
	for _, reading := range reduce.Readings(in.resource) {
		_, err := c.listPages(ctx, in, reading, func(page []*plan.Object) { objects = append(objects, page...) })
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// listPages hands each page of one consistent list to keep, and returns the list's resourceVersion.
func (c *Cluster) listPages(ctx context.Context, in scope, reading reduce.Reading, keep func([]*plan.Object)) (string, error) {
	limit := objectPage
	if reading.Form == reduce.Metadata {
		limit = metadataPage
	}
	for token := ""; ; {
		req := c.api.request(http.MethodGet, in.resource, in.namespace, reading.Form, asMetadataList).Param("limit", strconv.Itoa(limit))
		setParam(req, "fieldSelector", in.fieldSelector(reading))
		setParam(req, "labelSelector", in.labelSelector)
		setParam(req, "continue", token)
		list, err := c.send(ctx, in.place, req)
		if err != nil {
			return "", err
		}
		page := make([]*plan.Object, 0, meta.LenList(list))
		header, err := meta.ListAccessor(list)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				// An extension server may ignore field selectors.
				if obj := reduced(reading, item); in.name == "" || obj.Name == in.name {
					page = append(page, obj)
				}
				return nil
			})
		}
		if err != nil {
			return "", &unreadable{in.resource, err}
		}
		keep(page)
		if token = header.GetContinue(); token == "" {
			return header.GetResourceVersion(), nil
		}
	}
}

func (in scope) fieldSelector(reading reduce.Reading) string {
	if in.name == "" {
		return reading.FieldSelector
	}
	return strings.TrimSuffix(fields.OneTermEqualSelector("metadata.name", in.name).String()+","+reading.FieldSelector, ",")
}

func setParam(req *rest.Request, name, value string) {
	if value != "" {
		req.Param(name, value)
	}
}

// whileServed runs a read, and after a bare 404 runs it again under the version that is served by then. It returns
// errUnserved if there is none.
func (c *Cluster) whileServed(ctx context.Context, r *plan.Resource, read func(*plan.Resource) error) error {
	for pause := firstPause; ; pause *= 2 {
		err := read(r)
		if !apierrors.IsNotFound(err) || pause > lastPause/2 {
			return err
		}
		cat, refreshErr := c.discovery.refresh(ctx, time.Now())
		if refreshErr != nil {
			return refreshErr
		}
		now := cat.resource(r.GroupKind())
		switch {
		case now == nil && cat.isDown(r.Group):
			return &unreadable{r, apierrors.NewServiceUnavailable(groupDown)}
		case now == nil:
			return errUnserved
		case *now == *r && !sleep(ctx, pause): // Discovery lags a moment behind a CRD.
			return errors.Join(ctx.Err(), err)
		}
		r = now
	}
}
