/** The answer for a video: its segments on the map and on a timeline, and a player that moves along them. */

import { poll } from "./api.js";
import { drawBand, headingArrow } from "./bearings.js";
import { clock, distance, el, figure, list, percent, row } from "./dom.js";
import { accuracy, evidenceUrl, leads, notFound } from "./results.js";

const SURE = 0.95;
const LINGER_S = 1;
const sureness = ({ confidence }) => (confidence >= SURE ? "sure" : "likely");

export function videoResult(stage, query) {
  const { segments, track, places, distance_m, duration_s, skylines } = query.result;
  if (!segments.length) return notFound(stage, query);
  drawBand(stage, track);
  const player = new Player(stage, query);
  for (const segment of segments) {
    const samples = track.slice(segment.first_sample, segment.last_sample + 1);
    const line = stage.highlight({ type: "LineString", coordinates: samples.map(({ lat, lon }) => [lon, lat]) }, sureness(segment));
    line.on("click", ({ latlng }) => player.seek(least(samples, (sample) => latlng.distanceTo(sample)).t));
  }
  player.seek(track[0].t);
  const placed = segments.reduce((sum, { start_t, end_t }) => sum + end_t - start_t, 0);
  const describe = ({ start_t, end_t, view, confidence }) => `${clock(start_t)}–${clock(end_t)} · ${view} view · ${percent(confidence)}`;
  const routes = [...new Set(segments.map(({ route }) => route))];
  return [
    routes.length > 3 ? `${routes.length} routes` : routes.join(", "),
    el("p", { class: "hint" }, `${distance(distance_m)}, in ${clock(placed)} of the video's ${clock(duration_s)}. Hatched stretches are unknown.`),
    player.element,
    list("Segments", segments.map((segment) => row(() => player.seek(segment.start_t), segment.route, describe(segment)))),
    leads(stage, query, ({ t }) => player.seek(t)),
    list("Places passed", places.map(({ place, t }) => row(() => player.seek(t), place, clock(t)))),
    skylines && [
      el("h3", {}, "Matched by skyline"),
      el("div", { class: "pair skylines" }, Object.entries({ "Your video": skylines.query, "The route": skylines.reference }).map(
        ([caption, src]) => figure(el("img", { src, alt: `${caption}: building heights over time` }), caption),
      )),
    ],
  ];
}

const least = (items, measure) => items.reduce((best, item) => (measure(item) < measure(best) ? item : best));

class Player {
  constructor(stage, query) {
    const { track, segments, duration_s } = query.result;
    Object.assign(this, { stage, query, track, time: 0 });
    this.marker = L.circleMarker(track[0], { radius: 8, className: "position", pane: "highlights", interactive: false });
    this.pointArrow = headingArrow(stage);
    this.accuracy = el("p", { class: "hint" });
    this.video = el("video", { playsinline: "", preload: "auto", "aria-label": "Your video" });
    this.caption = el("span", {}, "Preparing your video…");
    this.reference = el("img", { alt: "The matching frame of the route" });
    this.button = el("button", { disabled: "", click: () => (this.video.paused ? this.video.play() : this.video.pause()) }, "Play");
    this.slider = el("input", { type: "range", max: duration_s, step: "any", "aria-label": "Time in the video", input: () => this.seek(this.slider.valueAsNumber) });
    this.clock = el("output", { "aria-live": "off" });
    const share = (seconds) => `${(100 * seconds) / duration_s}%`;
    const spans = segments.map((s) => el("span", { class: sureness(s), style: { left: share(s.start_t), width: share(s.end_t - s.start_t) } }));
    this.element = [
      el("div", { class: "pair" }, figure(this.video, this.caption), figure(this.reference, "The route there")),
      el("div", { class: "player" }, this.button, el("div", { class: "timeline" }, spans, this.slider), this.clock),
      this.accuracy,
    ];
    this.video.onplay = this.video.onpause = () => this.#follow();
    // The playable copy is made after the answer, so that the answer need not wait for it.
    poll(query.token, ({ preview_pending }) => !preview_pending, () => {}, stage.signal).then(({ preview }) => this.#load(preview), () => {});
  }

  seek(time) {
    if (this.video.src) this.video.currentTime = time;
    this.#showAt(time);
  }

  #load(preview) {
    this.caption.textContent = preview ? "Your video" : "Your video could not be prepared for playing";
    if (!preview) return;
    Object.assign(this.video, { src: preview, muted: true, currentTime: this.time });
    this.button.disabled = false;
  }

  #follow() {
    this.button.textContent = this.video.paused ? "Play" : "Pause";
    if (this.video.paused || this.stage.signal.aborted) return;
    this.#showAt(this.video.currentTime);
    requestAnimationFrame(() => this.#follow());
  }

  #showAt(time) {
    this.slider.value = this.time = time;
    this.slider.setAttribute("aria-valuetext", (this.clock.value = clock(time)));
    const index = this.track.findLastIndex(({ t }) => t <= time);
    const [before, after] = [this.track[index], this.track[index + 1]];
    const between = before && before.journey === after?.journey;
    const known = between || (before && time - before.t <= LINGER_S);
    if (!known) {
      this.#showFrame(null);
      this.pointArrow();
      this.accuracy.textContent = "This moment is not placed.";
      return this.marker.remove();
    }
    const share = between && Math.abs(after.lon - before.lon) < 180 ? (time - before.t) / (after.t - before.t) : 0;
    const position = ["lat", "lon"].map((axis) => before[axis] + (share && share * (after[axis] - before[axis])));
    this.marker.setLatLng(position).addTo(this.stage.highlights).addTo(this.stage.map);
    const nearest = share > 0.5 ? after : before;
    this.#showFrame(nearest.frame_id);
    this.pointArrow(position, nearest.heading_deg);
    this.accuracy.textContent = accuracy(nearest);
    if (!this.video.paused && !this.stage.map.getBounds().contains(position)) this.stage.map.panTo(position, { animate: false });
  }

  #showFrame(number) {
    this.reference.style.visibility = number ? "" : "hidden";
    const src = evidenceUrl(this.query, "frame", number);
    if (number && this.reference.getAttribute("src") !== src) this.reference.src = src;
  }
}
