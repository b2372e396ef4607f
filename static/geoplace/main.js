/** Wires the page together. folium has made the map. */

import * as address from "./address.js";
import { ask, showResult } from "./ask.js";
import { listInView, search, showEntry } from "./browse.js";
import { byId } from "./dom.js";
import { addStreetPlan, showCatalogue } from "./layers.js";
import { Stage } from "./stage.js";

const map = window.map_main;
const start = JSON.parse(byId("start").textContent);
const all = (selector) => [...document.querySelectorAll(selector)];
const layersWhere = (checked) => all("[data-layer]").filter((box) => box.checked === checked).map((box) => box.dataset.layer).join(",");
const loadView = showCatalogue(map, () => layersWhere(true), listInView);

function followAddress() {
  const [parameters, view] = [address.read(), address.view()];
  for (const box of all("[data-layer]")) box.checked = !parameters.get("hide")?.includes(box.dataset.layer);
  if (view) map.setView(view.centre, view.zoom, { animate: false });
  const stage = new Stage(map, Boolean(view));
  const kind = ["place", "route"].find((name) => parameters.has(name));
  if (parameters.has("result")) stage.run(() => showResult(stage, parameters.get("result")));
  else if (kind) stage.run(() => showEntry(stage, kind, parameters.get(kind)));
  else address.noteView(map);
}

function askWith(file) {
  if (file) new Stage(map).run(async (stage) => ask(stage, await file, start.most_upload_bytes, byId("in-view").checked));
}

async function sampleFile(name) {
  return new File([await (await fetch(`/samples/${name}`)).blob()], name);
}

if (start.extent) map.fitBounds(start.extent, { padding: [40, 40], maxZoom: 18, animate: false });
if (start.street_plan) addStreetPlan(map, start.street_plan);
followAddress();
loadView();
map.on("moveend", () => (address.noteView(map), loadView()));
addEventListener("hashchange", followAddress);

// Listeners, because an `onkeydown` that happens to return false swallows the key.
byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && byId("list").querySelector("a")?.click());
for (const box of all("[data-layer]")) box.addEventListener("change", () => (address.note({ hide: layersWhere(false) }), loadView()));
for (const link of all("[data-home]")) link.addEventListener("click", (event) => (event.preventDefault(), address.go()));
for (const button of all("[data-sample]")) button.addEventListener("click", () => askWith(sampleFile(button.dataset.sample)));
for (const button of all("[data-pick]")) {
  const input = byId(button.dataset.pick);
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => (askWith(input.files[0]), (input.value = "")));
}

addEventListener("paste", (event) => askWith(event.clipboardData.files[0]));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  askWith(event.dataTransfer.files[0]);
});
