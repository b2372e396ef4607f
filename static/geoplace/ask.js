/** From a file to its result: the upload, the job's progress, and what every result has. */

import * as address from "./address.js";
import { poll, queryUrl, request, upload } from "./api.js";
import { el } from "./dom.js";
import { photoResult } from "./photo-result.js";
import { videoResult } from "./video-result.js";

const EXPORTS = { gpx: "GPX", geojson: "GeoJSON", csv: "CSV", html: "Map page" };

/** Returns a function that updates what it shows. */
function showProgress(stage, name, cancel) {
  const [status, bar] = [el("p", { role: "status" }), el("progress", { "aria-label": "Progress" })];
  stage.show("Looking…", el("p", { class: "hint" }, name), status, bar, el("button", { click: cancel }, "Cancel"));
  return (words, share) => {
    if (status.textContent !== words) status.textContent = words;
    if (share) bar.value = share;
    else bar.removeAttribute("value");
  };
}

function inView(map) {
  const { lat, lng } = map.getCenter().wrap();
  // The server takes 0,0 for "no position", and a map of the whole world is centred there.
  return lat || lng ? { near: `${lat},${lng}`, radius_m: Math.ceil(map.distance(map.getCenter(), map.getBounds().getNorthEast())) } : {};
}

export async function ask(stage, file, mostBytes, favoursView) {
  if (file.size > mostBytes) throw new Error(`${file.name} is over the limit of ${mostBytes / 2 ** 20} MB. Send a shorter part of it.`);
  const update = showProgress(stage, file.name, () => address.go());
  update("Uploading", 0);
  const { token } = await upload(file, favoursView ? inView(stage.map) : {}, (share) => update("Uploading", share), stage.signal);
  address.go({ result: token });
}

export async function showResult(stage, token) {
  const url = queryUrl(token);
  const remove = () =>
    stage.run(async () => {
      await request(url, { method: "DELETE" });
      address.go();
    });
  let update;
  const onUpdate = ({ name, stage: words, progress }) => (update ??= showProgress(stage, name, remove))(words, progress);
  const query = await poll(token, ({ status }) => !["queued", "running"].includes(status), onUpdate, stage.signal);
  const failure = ["That could not be answered", el("p", { class: "error", role: "alert" }, query.error)];
  const [title, ...content] = query.result ? await (query.kind === "video" ? videoResult : photoResult)(stage, query) : failure;
  const downloads = Object.entries(EXPORTS).map(([format, label]) => el("a", { class: "button", href: `${url}export/${format}/`, download: "" }, label));
  stage.show(
    title,
    query.result?.notes.map((note) => el("p", { class: "notice" }, note)),
    content,
    (query.result?.status === "found" || query.result?.on_route) && [el("h3", {}, "Download"), el("div", { class: "buttons" }, downloads)],
    el("h3", {}, "This result is private"),
    el("p", { class: "hint" }, `Anyone with its link can see ${query.name}`, query.expires && ` until ${new Date(query.expires).toLocaleDateString(undefined, { dateStyle: "long" })}`, "."),
    el("div", { class: "buttons" }, navigator.clipboard && el("button", { click: copyLink }, "Copy link"), el("button", { class: "danger", click: remove }, "Delete")),
  );
  stage.fit();
}

async function copyLink({ target }) {
  await navigator.clipboard.writeText(location.href);
  target.textContent = "Copied";
}
