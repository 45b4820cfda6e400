package cluster

import (
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// Set is the configured clusters. The first is the default.
type Set []*Cluster

// Find returns a cluster by name; the empty name is the default one.
func (s Set) Find(name string) (*Cluster, error) {
	for _, candidate := range s {
		if name == "" || candidate.name == name {
			return candidate, nil
		}
	}
	return nil, deletion.Invalid("cluster", "%.64q is not one of %s", name, strings.Join(deletion.Each(s, (*Cluster).Name), ", "))
}

// Of returns the cluster of a stored deletion.
func (s Set) Of(record *deletion.Deletion) (*Cluster, error) {
	found, err := s.Find(record.Cluster)
	if err != nil {
		return nil, deletion.Errorf(deletion.CodeClusterUnavailable, "The cluster %s is no longer configured.", record.Cluster)
	}
	return found, nil
}

// Infos describes each cluster as it was last seen.
func (s Set) Infos() []deletion.ClusterInfo {
	infos := deletion.Each(s, (*Cluster).Info)
	infos[0].Default = true
	return infos
}
