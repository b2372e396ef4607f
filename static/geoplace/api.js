/** Requests to the server. A refusal becomes an Error with the server's own words. */

const IN_FLIGHT_BYTES = 2 ** 24;
const csrf = () => document.querySelector("meta[name=csrf-token]")?.content ?? "";

function refusal(status, body) {
  const message = body ? (body.detail ?? Object.values(body).flat().join(" ")) : `The server answered with status ${status}.`;
  return Object.assign(new Error(message), { status });
}

export async function request(url, options = {}) {
  const response = await fetch(url, { headers: { "X-CSRFToken": csrf() }, ...options });
  const body = await response.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (!response.ok) throw refusal(response.status, body);
  return body;
}

export const queryUrl = (token) => `/api/queries/${encodeURIComponent(token)}/`;

/** `fetch` cannot report an upload's progress. Once `signal` aborts, the server is left with nothing. */
export function upload(file, fields, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const sending = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    let sentBytes = 0;
    sending.upload.onprogress = (event) => {
      sentBytes = event.loaded;
      onProgress(event.loaded / event.total);
    };
    sending.onload = () => {
      if (sending.status >= 300) reject(refusal(sending.status, sending.response));
      else if (signal.aborted) request(queryUrl(sending.response.token), { method: "DELETE", keepalive: true });
      else resolve(sending.response);
    };
    sending.onerror = () => reject(new Error("The upload broke off. Check your connection and try again."));
    signal.addEventListener("abort", () => {
      // Near its end it may have arrived whole already, and only the reply gives the token to delete it by.
      if (file.size - sentBytes > IN_FLIGHT_BYTES) sending.abort();
      reject(signal.reason);
    });
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, file })) body.append(name, value);
    sending.open("POST", "/api/queries/");
    sending.setRequestHeader("X-CSRFToken", csrf());
    sending.send(body);
  });
}

/** Ask for a query until `isDone`, riding out a lost connection or a restarting server. */
export async function poll(token, isDone, onUpdate, signal) {
  for (let waitMs = 150; ; waitMs = Math.min(waitMs * 1.3, 1000)) {
    try {
      const query = await request(queryUrl(token), { signal });
      if (isDone(query)) return query;
      onUpdate(query);
    } catch (error) {
      if (signal.aborted || (error.status < 500 && error.status !== 429)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, waitMs));
  }
}

export function mapFeatures(map, layers, signal) {
  const bounds = map.getBounds().pad(0.1).toBBoxString();
  return request(`/map/features?${new URLSearchParams({ bbox: bounds, zoom: Math.round(map.getZoom()), layers })}`, { signal });
}
