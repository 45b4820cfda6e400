// Follows a deletion's server-sent events. EventSource cannot send the token, so this reads them through fetch.
import { send } from "./api.js";

const retryAfter = 2000;

// follow hands onEvents the history and then each batch of new events, until the deletion is done or signal aborts.
// It resumes a broken stream, and calls onLost meanwhile. It throws only what no retry would mend.
export async function follow(id, signal, { onEvents, onLost }) {
  let headers = {};
  while (!signal.aborted) {
    // A browser opens six connections to a server for all its tabs, so a hidden tab gives its own up.
    const attempt = new AbortController();
    const reading = AbortSignal.any([signal, attempt.signal]);
    document.addEventListener("visibilitychange", () => attempt.abort(), { signal: reading });
    if (document.hidden) {
      await new Promise((resolve) => reading.addEventListener("abort", resolve));
      continue;
    }
    try {
      for await (const events of batches(await send("GET", `deletions/${id}/events`, { headers, signal: reading }))) {
        await onEvents(events);
        const last = events.at(-1);
        if (last?.done) return;
        if (last?.id) headers = { "Last-Event-ID": last.id };
      }
    } catch (error) {
      if (error.status >= 400 && error.status < 500 && error.status !== 429) throw error;
    }
    if (reading.aborted) continue;
    attempt.abort();
    onLost();
    await new Promise((resolve) => setTimeout(resolve, retryAfter));
  }
}

// batches yields the events so far at each comment, which Cascade sends when the stream has caught up.
async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const events = [];
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data:")) events.push(JSON.parse(line.slice("data:".length)));
      if (line.startsWith(":")) yield events.splice(0);
    }
  }
}
