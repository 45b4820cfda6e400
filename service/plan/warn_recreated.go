package plan

import "github.com/cascade/cascade/service/deletion"

const defaultAccount = "default"

// willBeRecreated warns of deletions that a controller will undo, and names what to delete instead.
func willBeRecreated(c *cascade) (warnings []deletion.Warning) {
	var byMaker groups[*Object]
	var builtIn []*Object
	for _, n := range c.deleted {
		if n.Terminating || n.item.Reason == deletion.ReasonInNamespace || n.item.Reason == deletion.ReasonInstanceOfCRD {
			continue
		}
		maker := c.remaker(n)
		if maker == nil && !keptByControlPlane(n.Object) || n.Namespace != "" && c.namespaceGoes(n.Namespace) {
			continue
		}
		if maker == nil {
			builtIn = append(builtIn, n.Object)
		} else {
			byMaker.add(memo(c.scene, "maker", string(maker.UID), func() *Object { return maker }), n.Object)
		}
	}
	for _, maker := range byMaker.keys {
		made := byMaker.members[maker]
		top := c.topController(maker)
		message := maker.String() + " stays and will replace " + names(made) + ": to be rid of " + agree(made, "it", "them") + ", delete " + top.String() + " instead."
		warnings = append(warnings, warning(deletion.WarnWillBeRecreated, message, append(made[:min(len(made), maxObjectsPerWarning-1)], top)...))
	}
	if len(builtIn) > 0 {
		message := "The control plane will make " + names(builtIn) + " again."
		warnings = append(warnings, warning(deletion.WarnWillBeRecreated, message, builtIn...))
	}
	return warnings
}

func (c *cascade) namespaceGoes(name string) bool {
	namespace := c.Find(Key{Kind: KindNamespace, Name: name})
	return namespace != nil && !c.stays(namespace)
}

// remaker returns the object that stays and whose controller will replace this one, or nil.
func (c *cascade) remaker(n *node) *Object {
	if n.is(KindEndpoints) {
		if service := c.Find(Key{Kind: KindService, Namespace: n.Namespace, Name: n.Name}); c.stays(service) && SpecOf[ServiceSpec](service).Selector != nil {
			return service
		}
	}
	controller := c.stayingController(n.Object)
	if controller == nil && c.Rules().made[n.Resource.GroupKind()] {
		if makers := deletion.Select(c.usersAs(n.Key(), AsMade), c.stays); len(makers) > 0 {
			return makers[0]
		}
	}
	if controller == nil {
		return nil
	}
	idle := SpecOf[WorkloadSpec](controller).Idle
	switch {
	case controller.is(KindCronJob):
		return nil // Its next Job is a new run.
	case n.is(KindReplicaSet) && controller.is(KindDeployment) && retired(n.Object) && !idle:
		return nil
	case n.is(KindPod) && idle:
		return nil
	case n.is(KindPod) && controller.is(KindJob) && SpecOf[PodSpec](n.Object).Finished:
		return nil
	case n.item.Reason == deletion.ReasonOnNode && controller.is(KindDaemonSet):
		return nil
	}
	return controller
}

func (s *scene) stayingController(o *Object) *Object {
	if ref, controlled := o.Controller(); controlled && !s.going(ref.UID) {
		if controller, _ := s.owner(o, ref, nil); s.stays(controller) {
			return controller
		}
	}
	return nil
}

// topController climbs from a ReplicaSet to its Deployment, and so on. The bound ends a cycle.
func (s *scene) topController(o *Object) *Object {
	const highest = 8
	for range highest {
		above := s.stayingController(o)
		if above == nil {
			break
		}
		o = above
	}
	return o
}

func keptByControlPlane(o *Object) bool {
	return o.is(KindServiceAccount) && o.Name == defaultAccount ||
		o.is(KindConfigMap) && o.Name == "kube-root-ca.crt" ||
		o.is(KindService) && o.Namespace == "default" && o.Name == "kubernetes" ||
		o.is(KindNamespace) && o.Name == "kube-node-lease" ||
		SpecOf[FlowControlSpec](o).BuiltIn
}
