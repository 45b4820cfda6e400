// Arranges a plan's items as a tree. Nothing here recurses, because a chain of owners can be as long as the plan.
//
// A node has children, and is open or not. It holds one item, or is a group: like siblings folded into a count.

const foldAbove = 5;

const leaf = (item) => ({ item, children: [], open: true });

// buildTree puts each item under its first cause. Endangered holds the UIDs that lead, and are never folded away.
export function buildTree(items, endangered) {
  const nodes = items.map(leaf);
  const byUID = new Map(nodes.filter(({ item }) => !item.redacted).map((node) => [node.item.object.uid, node]));
  const effects = Map.groupBy(nodes, ({ item }) => byUID.get(item.via.find((uid) => byUID.has(uid))));
  const top = { children: [], open: true };
  const placed = [];
  const place = (node, parent) => {
    node.parent = parent;
    parent.children.push(node);
    placed.push(node);
  };
  // Causes that form a ring have no root, so the first of them becomes one.
  for (const root of [...(effects.get(undefined) ?? []), ...nodes]) {
    if (root.parent) continue;
    let next = placed.length;
    for (place(root, top); next < placed.length; next++) {
      for (const effect of effects.get(placed[next]) ?? []) if (!effect.parent) place(effect, placed[next]);
    }
  }
  for (const node of placed.toReversed()) {
    node.leads ||= endangered.has(node.item.object.uid);
    node.parent.leads ||= node.leads;
    fold(node);
  }
  fold(top);
  return top;
}

function fold(parent) {
  if (parent.children.length < 2) return;
  const likeness = ({ item }) =>
    [item.fate, item.reason, item.object.apiVersion, item.object.kind, item.redacted, item.uncertain, item.waitsOn.length > 0].join();
  const { leading = [], others = [] } = Object.groupBy(parent.children, (node) => (node.leads ? "leading" : "others"));
  const folded = [...Map.groupBy(others, likeness).values()].flatMap((children) => {
    if (children.length <= foldAbove) return children;
    const group = { parent, children, open: false };
    for (const child of children) child.parent = group;
    return [group];
  });
  parent.children = leading.concat(folded);
}

// flatTree lists items side by side, as a filter finds them.
export function flatTree(items) {
  const top = { open: true };
  top.children = items.map((item) => Object.assign(leaf(item), { parent: top }));
  return top;
}

// rowsOf lists, in order, the nodes whose ancestors are open, and notes each one's level and place among its siblings.
export function rowsOf(top) {
  const rows = [];
  for (const stack = [top]; stack.length;) {
    const node = stack.pop();
    if (node !== top) rows.push(node);
    for (let i = node.open ? node.children.length : 0; i > 0; i--) {
      stack.push(Object.assign(node.children[i - 1], { level: (node.level ?? 0) + 1, position: i }));
    }
  }
  return rows;
}

export function openAll(top, open) {
  for (const stack = [...top.children]; stack.length;) {
    const node = stack.pop();
    node.open = open;
    for (const child of node.children) stack.push(child);
  }
}
