/** The list, the search, and the pages of a place and a route. */

import * as address from "./address.js";
import { request } from "./api.js";
import { byId, distance, el, figure, row } from "./dom.js";

const LISTED = 30;
const TYPING_MS = 200;
const DIRECTIONS = {
  forward: "in the direction of the arrows",
  reverse: "in the direction of the arrows (filmed looking back)",
  both: "in both directions (filmed in 360°)",
};

let inView = { features: [] };
let searching = new AbortController();

function showList(title, entries) {
  byId("list-title").textContent = title;
  byId("list").replaceChildren(...entries.slice(0, LISTED).map(({ kind, id, name }) => row(address.linkTo({ [kind]: id }), name, kind)));
}

export function listInView(found = inView) {
  inView = found;
  if (byId("search").value.trim()) return;
  const entries = found.features.map((feature) => feature.properties);
  const count = (...kinds) => entries.filter(({ kind }) => kinds.includes(kind)).reduce((sum, entry) => sum + (entry.count ?? 1), 0);
  const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
  const title = `${counted(count("place", "cluster"), "place")} and ${counted(count("route"), "route")} in view.`;
  const named = entries.filter(({ name }) => name).sort((a, b) => a.name.localeCompare(b.name));
  showList(found.truncated ? `${title} Zoom in to see the rest.` : title, named);
}

export async function search() {
  searching.abort();
  const { signal } = (searching = new AbortController());
  const words = byId("search").value.trim();
  if (!words) return listInView();
  await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
  try {
    const found = await request(`/map/search?${new URLSearchParams({ name: words })}`, { signal });
    showList(found.length ? `Names with “${words}”:` : `No name has “${words}” in it.`, found);
  } catch (error) {
    if (!signal.aborted) showList(error.message, []);
  }
}

export async function showEntry(stage, kind, id) {
  const { geometry, properties: entry } = await request(`/api/${kind}s/${encodeURIComponent(id)}/`, { signal: stage.signal });
  const times = entry.times_recognised === 1 ? "once" : `${entry.times_recognised} times`;
  const summary = kind === "place" ? `Recognised ${times}.` : `${distance(entry.length_m)}, covered ${DIRECTIONS[entry.directions]}.`;
  stage.show(
    entry.name,
    el("p", { class: "hint" }, summary, " ", entry.generated && el("span", { class: "badge" }, "generated")),
    entry.picture && figure(el("img", { src: entry.picture, alt: `A view of ${entry.name}` }), ""),
    el("p", { class: "description" }, entry.description),
  );
  if (geometry) stage.highlight(geometry);
  stage.fit();
}
