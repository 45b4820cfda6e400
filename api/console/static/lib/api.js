// Calls to /v1. Addresses are relative, so the console also works under a proxy's path.
import { h } from "./dom.js";
import { session } from "./session.js";

// A Problem is a call that failed. It carries the fields of the API's problem, or status 0 if nothing answered.
class Problem extends Error {
  constructor(fields) {
    super(fields.detail);
    Object.assign(this, fields);
  }
}

const unanswered = (signal) => () => {
  signal?.throwIfAborted();
  throw new Problem({ status: 0, detail: "Cascade did not answer in full. Check the connection, and try again." });
};

export async function send(method, path, { query = {}, body, headers, signal, token = session.token } = {}) {
  const search = String(new URLSearchParams(query));
  const response = await fetch(`v1/${path}${search && "?"}${search}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, ...(body && { "Content-Type": "application/json" }), ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.any([session.signal, signal].filter(Boolean)),
  }).catch(unanswered(signal));
  if (response.ok) return response;

  // A proxy answers in words of its own.
  const fields = await response.json().catch(() => null);
  const problem = new Problem({ detail: `The server answered ${response.status}.`, ...fields, status: response.status });
  if (response.status === 401 && token === session.token) {
    session.end(problem);
    session.onChange();
  }
  throw problem;
}

const json = async (method, path, options) => (await send(method, path, options)).json().catch(unanswered(options.signal));

export const api = {
  get: (path, query, signal) => json("GET", path, { query, signal }),
  whoIs: (token, signal) => json("GET", "whoami", { token, signal }),
  post: (path, body, signal) => json("POST", path, { body, signal }),

  // pages returns a function that reads the page of a list that a token names.
  pages: (path, query, signal) => (pageToken) => api.get(path, [...query, ["pageToken", pageToken]], signal),

  // download saves an answer as a file, and only a whole one. A plain link could not carry the token.
  async download(path, query, filename) {
    const content = await (await send("GET", path, { query })).blob().catch(unanswered());
    const href = URL.createObjectURL(content);
    h("a", { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
};

export const downloadReceipt = (id) => api.download(`deletions/${id}/receipt`, {}, `cascade-receipt-${id}.json`);
