// The latest result of each object, gathered from a deletion's events.

export function newResults() {
  const latest = new Map();
  return {
    // Whether there are outcomes to show, and whether more may come.
    begun: false,
    awaited: false,

    add(result) {
      // The hidden objects of the plan are counted in the summary, and cannot be told apart here.
      if (result.redacted && result.planned) return;
      const { uid, apiVersion, kind, namespace, name } = result.object;
      latest.set(uid ?? `${apiVersion} ${kind} ${namespace} ${name ?? latest.size}`, result);
    },
    of: (item) => latest.get(item.object.uid),
    // outside returns the results whose objects are not among these UIDs.
    outside: (uids) => [...latest.values()].filter(({ object }) => !object.uid || !uids.has(object.uid)),
  };
}
