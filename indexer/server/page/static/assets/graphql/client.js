import { Refusal, send, serverEvents } from "../lib/http.js";

/** @typedef {{query: string, variables?: string}} Request The variables are JSON text, which keeps big integers exact. */

/** @param {string} query */
export const isSubscription = (query) => /(^|\})\s*subscription\b/.test(query.replace(/#.*/g, ""));

/**
 * @param {Request} request
 * @param {AbortSignal} signal
 */
export function post({ query, variables = "" }, signal) {
  return send("graphql", {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: isSubscription(query) ? "text/event-stream" : "application/json" },
    body: `{"query":${JSON.stringify(query)},"variables":${variables.trim() || "{}"}}`,
    signal,
  });
}

/**
 * Yields a query's result, or each of a subscription's, as JSON text.
 * @param {Request} request
 * @param {AbortSignal} signal
 */
export async function* results(request, signal) {
  const response = await post(request, signal);
  const type = response.headers.get("Content-Type") ?? "";
  if (type.includes("event-stream")) return yield* serverEvents(response);
  const body = await response.text();
  if (!type.includes("json") || !(response.ok || "errors" in JSON.parse(body))) throw new Refusal(response.status, body);
  yield body;
}
