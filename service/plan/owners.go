package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// owner follows an owner reference as the garbage collector does. It returns the owner, or nil for a dangling
// reference. Flaw is set when the collector cannot resolve the reference, and then never touches the dependent; the
// owner is still returned if it can be found some other way. Known is the object with that UID, if the caller has it.
func (s *scene) owner(dependent *Object, ref Owner, known *Object) (owner *Object, flaw string) {
	resource, served := s.Resource(ref.APIVersion, ref.Kind)
	switch {
	case !served:
		flaw = "its reference to " + ownerKey(dependent, ref).String() + " is to " + ref.APIVersion + ", which does not serve that kind"
		if known == nil {
			known = s.movedOwner(dependent, ref)
		}
		return known, flaw
	case resource.Namespaced && dependent.Namespace == "":
		flaw = "it is cluster-scoped, yet its owner is a " + resource.Kind + ", which is namespaced"
		if known == nil {
			known = s.anywhere(resource, ref)
		}
		return known, flaw
	}
	key := Key{Kind: resource.GroupKind(), Name: ref.Name}
	if resource.Namespaced {
		key.Namespace = dependent.Namespace
	}
	if known != nil && known.Key() == key {
		return known, ""
	}
	return s.findOwner(key, ref), ""
}

// findOwner looks for an owner by name and UID. One that cannot be read is presumed to be there.
func (s *scene) findOwner(key Key, ref Owner) *Object {
	found := s.Find(key)
	switch {
	case found != nil && found.UID == ref.UID:
		return found
	case found == nil && s.unreadKind(key.Kind):
		return presumed(key, ref)
	}
	return nil
}

func presumed(key Key, ref Owner) *Object {
	version := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupVersion()
	resource := &Resource{GroupVersionResource: version.WithResource(""), Kind: key.Kind.Kind, Namespaced: key.Namespace != ""}
	return &Object{Resource: resource, Namespace: key.Namespace, Name: key.Name, UID: ref.UID}
}

// movedOwner looks for an owner under the versions and groups that have replaced the one in the reference.
func (s *scene) movedOwner(dependent *Object, ref Owner) *Object {
	key := ownerKey(dependent, ref)
	groups := []string{key.Kind.Group}
	if key.Kind.Group == "extensions" {
		groups = []string{KindDeployment.Group, KindIngress.Group}
	}
	for _, key.Kind.Group = range groups {
		for _, key.Namespace = range []string{dependent.Namespace, ""} {
			if found := s.findOwner(key, ref); found != nil {
				return found
			}
		}
	}
	return nil
}

// anywhere looks for an owner in every namespace.
func (s *scene) anywhere(resource *Resource, ref Owner) *Object {
	kind := resource.GroupKind()
	found := memo(s, "by UID", kind.String(), func() map[types.UID]*Object {
		byUID := map[types.UID]*Object{}
		for _, o := range s.OfKind(kind, "") {
			byUID[o.UID] = o
		}
		return byUID
	})[ref.UID]
	if found == nil && s.unreadKind(kind) {
		return presumed(Key{Kind: kind, Name: ref.Name}, ref)
	}
	return found
}

// ownerKey is the owner's name as the reference spells it, for when its kind is not served.
func ownerKey(dependent *Object, ref Owner) Key {
	return Key{Kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: dependent.Namespace, Name: ref.Name}
}

// names reports whether one of the dependent's references leads to this owner. The right UID under the wrong name
// or kind does not: that reference dangles, and the collector deals with it whatever becomes of the owner.
func (s *scene) names(dependent, owner *Object) bool {
	return slices.ContainsFunc(dependent.Owners, func(ref Owner) bool {
		if ref.UID != owner.UID {
			return false
		}
		found, _ := s.owner(dependent, ref, owner)
		return found != nil
	})
}

// stayingOwner returns an owner of the object that stays, or nil.
func (s *scene) stayingOwner(o *Object) *Object {
	for _, ref := range o.Owners {
		if owner, _ := s.owner(o, ref, nil); s.stays(owner) {
			return owner
		}
	}
	return nil
}
