/** What the answers for photos and for videos share. */

import { el } from "./dom.js";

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
export function notFound({ kind, result }) {
  if (result.withdrawn) return ["Withdrawn"];
  return [
    "Not found",
    el("p", {}, `Nothing known matches this ${kind} well enough, and a guess could be wrong.`),
    el("ul", {}, ADVICE[kind].map((advice) => el("li", {}, advice))),
  ];
}

/** The query's own copy of a place's view or a route's frame. */
export const evidenceUrl = ({ token }, kind, number) => `/api/queries/${token}/evidence/${kind}/${number}/`;
