package plan

import "github.com/cascade/cascade/service/deletion"

// assignWaves orders Cascade's own DELETEs. A target goes before any target above it, since otherwise a controller
// could get there first and apply another policy. A swept webhook or APIService goes before everything, since it may
// block the rest once its backend is gone. Other swept objects go last, so that what made them cannot take them back.
func (c *cascade) assignWaves() {
	var ordered []*node
	for _, n := range c.nodes {
		if n.order != nil {
			ordered = append(ordered, n)
		}
	}
	c.stackTargets(ordered)
	first, top := 0, 0
	for _, n := range ordered {
		switch n.order.sweptAs {
		case deletion.ReasonLostBackend:
			first = 1
		case "":
			top = max(top, n.wave)
		}
	}
	for _, n := range ordered {
		switch n.order.sweptAs {
		case deletion.ReasonLostBackend:
			n.wave = 0
		case "":
			n.wave += first
		default:
			n.wave = first + top + n.order.round
		}
	}
}

// stackTargets sets each node's wave to the number of targets stacked below it. Those on a cycle share a wave.
func (c *cascade) stackTargets(roots []*node) {
	above := make([]int, len(c.nodes)) // The lowest wave for a target above the node.
	eachComponent(roots, len(c.nodes), func(members []*node) {
		wave, targets := 0, 0
		for _, n := range members {
			for i := range n.fanOut() {
				wave = max(wave, above[n.below(i).index])
			}
			if n.order != nil && n.order.sweptAs == "" && !n.Terminating {
				targets++
			}
		}
		for _, n := range members {
			n.wave, n.raced, above[n.index] = wave, targets > 1, wave+min(targets, 1)
			n.ring = members[0].index
		}
	})
}

func (n *node) fanOut() int { return len(n.dependents) + len(n.effects) }

func (n *node) below(i int) *node {
	if i < len(n.dependents) {
		return n.dependents[i].dependent
	}
	return n.effects[i-len(n.dependents)].to
}

// eachComponent visits the strongly connected components under the roots, lowest first. It is Tarjan's algorithm
// with a stack of its own, since chains can be deep.
func eachComponent(roots []*node, size int, visit func([]*node)) {
	type step struct {
		*node
		next, number, place int
	}
	const unseen = 0
	finished, count := size+1, 0
	low := make([]int, size)
	var path []step
	var open []*node
	enter := func(n *node) {
		count++
		low[n.index] = count
		path, open = append(path, step{node: n, number: count, place: len(open)}), append(open, n)
	}
	for _, root := range roots {
		if low[root.index] == unseen {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			if top.next < top.fanOut() {
				if next := top.below(top.next); low[next.index] == unseen {
					enter(next)
				} else {
					low[top.index] = min(low[top.index], low[next.index])
					top.next++
				}
				continue
			}
			if low[top.index] == top.number {
				visit(open[top.place:])
				for _, n := range open[top.place:] {
					low[n.index] = finished
				}
				open = open[:top.place]
			}
			path = path[:len(path)-1]
		}
	}
}
