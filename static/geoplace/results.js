/** What the answers for photos and for videos share. */

import { clock, el, percent } from "./dom.js";

const ADVICE = {
  photo: [
    "The place may not be in the catalogue: the map shows those that are.",
    "It may be known from another side. Try its front, with the whole façade in the picture.",
    "Darkness, blur and things in the way hide the detail that is matched. Try daylight.",
  ],
  video: [
    "The street may not be in the catalogue: the map shows the routes that are.",
    "It may be known only in the other direction. The arrows on a route show which.",
    "Try ten seconds or more of moving along the street, looking ahead, by daylight.",
  ],
};

/** A withdrawn result's own note says why. */
export function notFound(stage, query, picture) {
  const { kind, result } = query;
  if (result.withdrawn) return ["Withdrawn"];
  return [
    "Not found",
    el("p", {}, `Nothing known matches this ${kind} well enough, and a guess could be wrong.`),
    picture,
    leads(stage, query),
    result.leads.length > 0 && el("h3", {}, "Why it may not be found"),
    el("ul", {}, ADVICE[kind].map((advice) => el("li", {}, advice))),
  ];
}

/** The query's own copy of a place's view or a route's frame. */
export const evidenceUrl = ({ token }, kind, number) => `/api/queries/${token}/evidence/${kind}/${number}/`;

/** Grey, dashed and numbered, so that none can be taken for an answer. Beside an answer they do not move the map. */
export function leads(stage, query, onChoose = () => {}) {
  const group = query.result.status === "found" ? stage.asides : stage.highlights;
  const rows = query.result.leads.map((lead, index) => {
    const name = lead.place ?? lead.route;
    const choose = () => (stage.map.setView(lead, Math.max(stage.map.getZoom(), 17), { animate: false }), onChoose(lead));
    const icon = L.divIcon({ className: "lead", html: el("span", {}, `${index + 1}?`), iconSize: [28, 28] });
    L.marker(lead, { icon, pane: "highlights", title: `Unconfirmed lead: ${name}` }).on("click", choose).addTo(group);
    const [kind, number] = lead.place ? ["view", lead.view_id] : ["frame", lead.frame_id];
    const facts = [lead.t !== null && `at ${clock(lead.t)}`, lead.confidence < 0.01 ? "under 1%" : percent(lead.confidence)];
    const picture = number && el("img", { src: evidenceUrl(query, kind, number), alt: "" });
    const label = el("span", {}, `${index + 1}. ${name}`, el("small", {}, facts.filter(Boolean).join(" · ")));
    return el("li", {}, el("button", { click: choose }, picture, label));
  });
  return rows.length > 0 && [
    el("h3", {}, "Leads ", el("span", { class: "badge" }, "unconfirmed")),
    el("p", { class: "hint" }, "These are no answer, and may all be wrong. Compare the pictures yourself."),
    el("ul", { class: "rows leads" }, rows),
  ];
}

const COMPASS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

/** Answers stored by an earlier release have neither figure. */
export const accuracy = ({ error_m, heading_deg }) =>
  error_m === null ? "" : `Within about ${error_m} m, looking ${COMPASS[Math.round(heading_deg / 45) % 8]}.`;
