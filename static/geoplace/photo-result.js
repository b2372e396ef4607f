/** The answer for a photo. */

import * as address from "./address.js";
import { request } from "./api.js";
import { drawBand, headingArrow } from "./bearings.js";
import { el, figure, list, percent, row } from "./dom.js";
import { accuracy, evidenceUrl, notFound } from "./results.js";

const WIDTH = 400;
const TALLEST = 260;
const MOST_LINES = 30;

export async function photoResult(stage, query) {
  const { result, preview } = query;
  const photo = el("img", { src: preview, alt: "Your photo" });
  const shown = new Set(result.places.map((place) => place.place_id));
  const others = result.candidates
    .filter((candidate) => !shown.has(candidate.place_id))
    .map(({ place, place_id, score }) => row(address.linkTo({ place: place_id }), place, `score ${score.toFixed(2)}`));
  if (result.on_route) {
    const { lat, lon, route, confidence, frame_id, heading_deg } = result.on_route;
    drawBand(stage, [result.on_route]);
    headingArrow(stage)([lat, lon], heading_deg);
    stage.highlight({ type: "Point", coordinates: [lon, lat] });
    return [
      `Located on ${route}`,
      el("p", { class: "hint" }, `Confidence ${percent(confidence)}. ${accuracy(result.on_route)}`),
      el("div", { class: "pair" }, figure(photo, "Your photo"), frame_id && figure(el("img", { src: evidenceUrl(query, "frame", frame_id), alt: "The route there" }), "The route there")),
    ];
  }
  if (!shown.size) return [...notFound(stage, query, figure(photo, "Your photo")), !result.leads.length && list("Most alike, but not alike enough", others)];
  const sections = await Promise.all(result.places.map((place) => placeSection(stage, place, query, shown.size > 1)));
  return [result.places.map(({ place }) => place).join(" and "), sections, list("Runners-up", others)];
}

async function placeSection(stage, { place, place_id, confidence, view_id, points }, query, isOneOfSeveral) {
  const current = await request(`/api/places/${place_id}/`, { signal: stage.signal }).catch(() => null);
  if (!current) return el("p", { class: "hint" }, `${place} is no longer in the catalogue.`);
  stage.highlight(current.geometry);
  const evidence = await matches(query.preview, evidenceUrl(query, "view", view_id), points).catch(() => null);
  return [
    isOneOfSeveral && el("h3", {}, place),
    el("p", { class: "hint" }, `Confidence ${percent(confidence)}. `, el("a", { href: address.linkTo({ place: place_id }) }, "About this place")),
    evidence && figure(evidence, `Your photo above the matching view, with ${points.length} matched points`),
  ];
}

/** One picture above the other, with their matched points joined. */
async function matches(photoUrl, viewUrl, points) {
  let top = 0;
  const boxes = [];
  for (const image of [photoUrl, viewUrl].map((src) => el("img", { src }))) {
    await image.decode();
    const scale = Math.min(WIDTH / image.naturalWidth, TALLEST / image.naturalHeight);
    const [width, height] = [image.naturalWidth * scale, image.naturalHeight * scale];
    boxes.push({ href: image.src, x: (WIDTH - width) / 2, y: top, width, height });
    top += height + 4;
  }
  const within = (box, x, y) => [box.x + x * box.width, box.y + y * box.height];
  const marks = points.map(([x, y, viewX, viewY], index) => {
    const [[x1, y1], [x2, y2]] = [within(boxes[0], x, y), within(boxes[1], viewX, viewY)];
    const joined = index % Math.ceil(points.length / MOST_LINES) === 0;
    return [joined && el("line", { x1, y1, x2, y2 }), el("circle", { cx: x1, cy: y1, r: 1.8 }), el("circle", { cx: x2, cy: y2, r: 1.8 })];
  });
  const attributes = { class: "matches", viewBox: `0 0 ${WIDTH} ${top - 4}`, role: "img", "aria-label": "Matched points" };
  return el("svg", attributes, boxes.map((box) => el("image", box)), marks);
}
