package reduce

import (
	"hash/maphash"
	"maps"
	"sync/atomic"
	"unique"
)

// intern shares one copy of a string among the objects that arrive together, as those of a list do.
func intern(s string) string {
	if s == "" {
		return ""
	}
	return unique.Make(s).Value()
}

func internAll(all []string) (interned []string) {
	for _, s := range all {
		interned = append(interned, intern(s))
	}
	return interned
}

// recentLabels holds the last set of labels that fell on each slot.
var (
	recentLabels [1024]atomic.Pointer[map[string]string]
	labelSeed    = maphash.MakeSeed()
)

// internLabels shares one map among an application's objects. Even a small map outweighs the rest of its object.
func internLabels(labels map[string]string) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	var sum uint64
	for key, value := range labels {
		sum += maphash.Comparable(labelSeed, [2]string{key, value})
	}
	slot := &recentLabels[sum%uint64(len(recentLabels))]
	if recent := slot.Load(); recent != nil && maps.Equal(*recent, labels) {
		return *recent
	}
	shared := make(map[string]string, len(labels))
	for key, value := range labels {
		shared[intern(key)] = intern(value)
	}
	slot.Store(&shared)
	return shared
}
