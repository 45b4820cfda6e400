package store

import (
	"context"
	"slices"
)

// GoneEndpoints says of each subscriber, by name, whether it has asked to be sent nothing more.
func (s *Store) GoneEndpoints(ctx context.Context) (map[string]bool, error) {
	var fingerprints []string
	err := s.read(ctx, func(q session) error { return q.Table("gone_endpoints").Pluck("fingerprint", &fingerprints).Error })
	if err != nil {
		return nil, err
	}
	gone := make(map[string]bool, len(s.subscribers))
	for _, subscriber := range s.subscribers {
		gone[subscriber.Name] = slices.Contains(fingerprints, subscriber.Fingerprint)
	}
	return gone, nil
}

func (s *Store) markGone(ctx context.Context, name string) error {
	i := slices.IndexFunc(s.subscribers, func(subscriber Subscriber) bool { return subscriber.Name == name })
	return s.write(ctx, func(q session) error {
		return q.Exec("INSERT INTO gone_endpoints (fingerprint) VALUES (?) ON CONFLICT DO NOTHING", s.subscribers[i].Fingerprint).Error
	})
}
