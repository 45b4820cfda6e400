// Picks a target and saves a plan for it. This page never deletes.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { openDeletion, remember } from "../lib/links.js";
import { parseLabels } from "../lib/words.js";
import { choice, clusterField, field, form, input, prefill, select, textarea } from "../ui/form.js";
import { heading } from "../ui/notice.js";

const commonKinds = [
  "Deployment",
  "StatefulSet",
  "DaemonSet",
  "Job",
  "CronJob",
  "Pod",
  "Service",
  "ConfigMap",
  "Secret",
  "PersistentVolumeClaim",
  "Namespace",
  "CustomResourceDefinition",
];

const policies = [
  ["Background", "Background: the target goes first, then what it owns"],
  ["Foreground", "Foreground: what it owns goes first"],
  ["Orphan", "Orphan: what it owns stays"],
];

function requestOf(values) {
  const text = (name) => values.get(name) ?? undefined;
  const seconds = (name) => (values.has(name) ? Number(values.get(name)) : undefined);
  const target = Object.fromEntries(
    ["kind", "namespace", "name", "labelSelector", "olderThan", "helmRelease"].map((name) => [name, text(name)]),
  );
  return {
    dryRun: true,
    targets: [{ ...target, allNamespaces: values.has("allNamespaces") }],
    cluster: text("cluster"),
    propagationPolicy: text("propagationPolicy"),
    reason: text("reason"),
    labels: parseLabels(text("labels") ?? ""),
    timeoutSeconds: seconds("timeoutSeconds"),
    gracePeriodSeconds: seconds("gracePeriodSeconds"),
    consistency: text("consistency"),
    snapshot: !values.has("noSnapshot"),
  };
}

export async function previewPage({ query, signal }) {
  const clusters = await api.get("clusters", {}, signal);
  const namespace = input("namespace", { placeholder: "None, for a cluster-wide kind" });
  // Each part of the target, with the ways of picking that use it.
  const parts = [
    [field("Kind", input("kind", { required: true, list: "kinds", placeholder: "Deployment, or deploy" })), "name", "selector"],
    [field("Namespace", namespace), "name", "selector", "release"],
    [field("Name", input("name", { required: true })), "name"],
    [field("Label selector", input("labelSelector", { required: true, placeholder: "app=web,tier!=db" })), "selector"],
    [field("Older than", input("olderThan", { placeholder: "Any age, or 90m, 36h, 7d" })), "selector"],
    [choice("checkbox", "allNamespaces", "In every namespace"), "selector"],
    [field("Release", input("helmRelease", { required: true })), "release"],
  ];

  // A disabled control is neither checked nor sent.
  function showParts() {
    const by = element.elements.by.value;
    for (const [part, ...ways] of parts) part.querySelector("input").disabled = part.hidden = !ways.includes(by);
    namespace.disabled = by === "selector" && element.elements.allNamespaces.checked;
    namespace.required = by === "release";
    namespace.placeholder = namespace.required || namespace.disabled ? "" : "None, for a cluster-wide kind";
  }

  const content = [
    h(
      "fieldset",
      { class: "row ways" },
      h("legend", { class: "unseen" }, "Pick the target"),
      choice("radio", "by", "By name", { value: "name", checked: true }),
      choice("radio", "by", "By selector", { value: "selector" }),
      choice("radio", "by", "Helm release", { value: "release" }),
    ),
    h(
      "div",
      { class: "fields" },
      parts.map(([part]) => part),
    ),
    h(
      "datalist",
      { id: "kinds" },
      commonKinds.map((kind) => h("option", { value: kind })),
    ),
    h("hr"),
    h("div", { class: "fields halves" }, clusterField(clusters.items), field("Policy", select("propagationPolicy", policies))),
    h(
      "div",
      { class: "fields halves" },
      field("Reason", textarea("reason"), "Kept in the record for good."),
      field("Labels", textarea("labels", { placeholder: "ticket=OPS-142" }), "One key=value on each line."),
    ),
    h(
      "details",
      {},
      h("summary", {}, "More options"),
      h(
        "div",
        { class: "fields halves" },
        field("Seconds until it counts as blocked", input("timeoutSeconds", { type: "number", min: 1, placeholder: "300" })),
        field("Grace period in seconds", input("gracePeriodSeconds", { type: "number", min: 0, placeholder: "The object's own" })),
        choice("checkbox", "consistency", "Read the cluster now, not its watched index", { value: "Live" }),
        choice("checkbox", "noSnapshot", "Keep no snapshot, so no restore"),
      ),
    ),
  ];
  const element = form(
    { class: "card stack", onchange: showParts },
    content,
    [h("button", { class: "primary" }, "Preview")],
    async (values) => {
      remember(values);
      openDeletion(await api.post("deletions", requestOf(values), signal));
    },
  );
  prefill(element, query);
  showParts();
  // An option that a link has set must not be out of sight.
  const more = element.querySelector("details");
  more.open = [...more.querySelectorAll("input")].some(({ name }) => query.has(name));
  return h(
    "div",
    { class: "narrow stack" },
    heading("Preview a deletion", "See what would go, what would stay and what would be left over. A preview changes nothing."),
    element,
  );
}
