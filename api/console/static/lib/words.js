// The API's values as people read them.

export const number = (n) => n.toLocaleString("en");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

const irregular = {
  InstanceOfCRD: "Instance of CRD",
  HelmCRD: "Helm CRD",
  CRDsMayRemain: "CRDs may remain",
  APIService: "APIService",
  InHelmRelease: "In Helm release",
  StatefulSetClaim: "StatefulSet claim",
  UIDMismatch: "UID mismatch",
};

// words turns a term such as AwaitingApproval into "Awaiting approval". Later releases may add terms.
export function words(term) {
  if (Object.hasOwn(irregular, term)) return irregular[term];
  return term[0].toUpperCase() + term.slice(1).replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

export const pathOf = (namespace, name) => (namespace ? `${namespace}/${name}` : name);

function targetText({ kind, namespace, name, labelSelector, olderThan, allNamespaces, helmRelease }) {
  if (helmRelease) return `Helm release ${pathOf(namespace, helmRelease)}`;
  if (name) return `${kind} ${pathOf(namespace, name)}`;
  const place = allNamespaces ? "every namespace" : namespace;
  return [`${kind} with ${labelSelector}`, place && ` in ${place}`, olderThan && `, older than ${olderThan}`].filter(Boolean).join("");
}

// title names a deletion by its first target.
export function title({ request: { targets } }) {
  return targetText(targets[0]) + (targets.length > 1 ? ` and ${number(targets.length - 1)} more` : "");
}

export const callerText = (user, client) => (client ? `${user}, through ${client}` : user);

// parseLabels reads one key=value on each line.
export function parseLabels(text) {
  const labels = new Map();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, key, value] = line.trim().match(/^([^=]+?)\s*=\s*(.*)$/) ?? [];
    if (!key) throw new Error(`Labels: write “${line.trim()}” as key=value.`);
    if (labels.has(key)) throw new Error(`Labels: “${key}” is given twice.`);
    labels.set(key, value);
  }
  return Object.fromEntries(labels);
}
