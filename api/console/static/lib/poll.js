// @ts-check
// Keeps up with what has no stream of events.

/**
 * Reads again and again while the page is shown. A read that fails is made up for by the next.
 * @param {AbortSignal} signal
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} read
 */
export function poll(signal, milliseconds, read) {
  if (signal.aborted) return;
  const timer = setInterval(() => document.hidden || read().catch(() => {}), milliseconds);
  signal.addEventListener("abort", () => clearInterval(timer));
}
