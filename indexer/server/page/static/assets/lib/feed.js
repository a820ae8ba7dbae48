import { open, Refusal, serverEvents } from "./http.js";
import { parse } from "./json.js";
import { pause, seen } from "./poll.js";

/**
 * A message of a stream, or one of two of our own: "down" when the connection is lost, and "reset" also when it
 * begins anew, having missed messages.
 * @typedef {{type: string, cursor?: string, data?: any}} Message
 */

/** After a longer absence, catching up could mean any number of events that nobody will look at. */
const resumeWithin = 5 * 60_000;

/**
 * Reads a stream until the signal, and connects again with its cursor. A hidden page lets go of the connection, since
 * a browser has only six for all of its tabs.
 * @param {string} path
 * @param {import("./http.js").Parameters} parameters
 * @param {(message: Message) => void} receive
 * @param {AbortSignal} signal
 */
export async function follow(path, parameters, receive, signal) {
  /** @type {string | undefined} */
  let cursor;
  let heard = 0;
  while (!signal.aborted) {
    const connection = new AbortController();
    document.addEventListener("visibilitychange", () => connection.abort(), { signal: connection.signal });
    if (Date.now() - heard > resumeWithin) cursor = undefined;
    try {
      const response = await open(path, { ...parameters, cursor }, AbortSignal.any([signal, connection.signal]));
      if (!cursor) receive({ type: "reset" });
      for await (const data of serverEvents(response)) {
        /** @type {Message} */
        const message = parse(data);
        cursor = message.cursor ?? cursor;
        heard = Date.now();
        receive(message);
      }
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) cursor = undefined; // as after a restore of the database
    }
    connection.abort();
    if (!signal.aborted) receive({ type: "down" });
    await pause(1500, signal);
    await seen();
  }
}
