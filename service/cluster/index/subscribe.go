package index

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/plan"
)

// Event is a change that the index has seen.
type Event struct {
	Object *plan.Object
	// Deleted is proof that the object is gone: a DELETED event, its absence from a new list, or another UID under its name.
	Deleted bool
}

// Subscribe calls fn with the index's events for those UIDs, for objects that have or just had an owner reference to
// one, and for anything in those namespaces.
//
// fn must not block, and may be called from several goroutines, even just after cancel. A kind whose watch is down
// has no events, so a subscriber must also Observe now and then.
func (x *Index) Subscribe(uids []types.UID, namespaces []string, fn func(Event)) (cancel func()) {
	topics := make([]topic, 0, len(uids)+len(namespaces))
	for _, uid := range uids {
		topics = append(topics, topic{uid: uid})
	}
	for _, namespace := range namespaces {
		topics = append(topics, topic{namespace: namespace})
	}
	return x.subscribers.add(topics, &subscriber{fn})
}

// change is an event, with the object as the index had it before, if it did.
type change struct {
	Event
	before *plan.Object
}

// topic has one field set.
type topic struct {
	uid       types.UID
	namespace string
}

type subscriber struct{ fn func(Event) }

type subscribers struct {
	mu      sync.RWMutex
	byTopic map[topic][]*subscriber
}

func (s *subscribers) add(topics []topic, sub *subscriber) (cancel func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byTopic == nil {
		s.byTopic = map[topic][]*subscriber{}
	}
	for _, t := range topics {
		if t != (topic{}) {
			s.byTopic[t] = append(s.byTopic[t], sub)
		}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, t := range topics {
			s.byTopic[t] = slices.DeleteFunc(s.byTopic[t], func(other *subscriber) bool { return other == sub })
			if len(s.byTopic[t]) == 0 {
				delete(s.byTopic, t)
			}
		}
		if len(s.byTopic) == 0 {
			s.byTopic = nil // A map never shrinks, and one cascade can make this one large.
		}
	}
}

func (s *subscribers) notify(changes []change) {
	for _, c := range changes {
		for sub := range s.interestedIn(c) {
			sub.fn(c.Event)
		}
	}
}

func (s *subscribers) interestedIn(c change) map[*subscriber]bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.byTopic == nil {
		return nil
	}
	found := map[*subscriber]bool{}
	take := func(t topic) {
		for _, sub := range s.byTopic[t] {
			found[sub] = true
		}
	}
	take(topic{uid: c.Object.UID})
	take(topic{namespace: c.Object.Namespace})
	for _, obj := range []*plan.Object{c.Object, c.before} {
		if obj != nil {
			for _, owner := range obj.Owners {
				take(topic{uid: owner.UID})
			}
		}
	}
	return found
}
