/** How exact a position is, as a band on the map, and which way the camera looked, as an arrow. */

import { el } from "./dom.js";

const CORNERS = 12;
const METRES_PER_DEGREE = 111_195;

function offset({ lat, lon, error_m }, angle) {
  const degrees = error_m / METRES_PER_DEGREE;
  return [lat + degrees * Math.cos(angle), lon + (degrees * Math.sin(angle)) / Math.cos((lat * Math.PI) / 180)];
}

/** One shape, so that its parts do not darken where they overlap. Each ring joins the circles of two positions. */
export function drawBand(stage, positions) {
  const known = positions.filter(({ error_m }) => error_m !== null);
  const rings = known.map((start, index) => {
    const next = known[index + 1];
    const end = next && next.journey === start.journey && Math.abs(next.lon - start.lon) < 180 ? next : start;
    const ahead = Math.atan2((end.lon - start.lon) * Math.cos((start.lat * Math.PI) / 180), end.lat - start.lat);
    const half = (centre, from) => Array.from({ length: CORNERS + 1 }, (_, step) => offset(centre, from + (Math.PI * step) / CORNERS));
    return [[...half(end, ahead - Math.PI / 2), ...half(start, ahead + Math.PI / 2)]];
  });
  if (rings.length) L.polygon(rings, { className: "band", pane: "highlights", interactive: false, smoothFactor: 0 }).addTo(stage.highlights);
}

/** Returns a function that puts the arrow on a position, or takes it away. */
export function headingArrow(stage) {
  const tip = el("span");
  const marker = L.marker([0, 0], { icon: L.divIcon({ className: "heading", html: tip, iconSize: [48, 48] }), pane: "highlights", interactive: false, keyboard: false });
  return (position, heading_deg = null) => {
    if (heading_deg === null) return stage.asides.removeLayer(marker);
    tip.style.rotate = `${heading_deg}deg`;
    marker.setLatLng(position).addTo(stage.asides);
  };
}
