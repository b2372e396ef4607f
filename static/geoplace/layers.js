/** The places and routes in view. */

import * as address from "./address.js";
import { mapFeatures, request } from "./api.js";
import { el, text } from "./dom.js";

const ARROW_SPACING_PX = 110;
const MOST_ARROWS = 200;
const MOST_LABELS = 40;

export async function addStreetPlan(map, url, options = {}) {
  map.createPane("plan").style.zIndex = 250;
  const style = ({ properties }) => ({ className: `plan ${properties.kind}` });
  L.geoJSON(await request(url), { style, pane: "plan", interactive: false, smoothFactor: 0, ...options }).addTo(map);
}

/** Returns a function that loads the view again. */
export function showCatalogue(map, visibleLayers, onLoad) {
  const drawn = L.layerGroup().addTo(map);
  let loading = new AbortController();
  return async () => {
    loading.abort();
    loading = new AbortController();
    const found = await mapFeatures(map, visibleLayers(), loading.signal).catch(() => null);
    if (!found) return;
    const of = (kind) => found.features.filter(({ properties }) => properties.kind === kind);
    drawn.clearLayers();
    const labelled = of("place").length <= MOST_LABELS && map.getZoom() >= 15;
    const layers = [
      ...of("route").map((route) => named(route, false)),
      ...of("route").flatMap((route) => [...arrows(map, route)]).slice(0, MOST_ARROWS).map((make) => make()),
      ...of("place").map((place) => named(place, labelled)),
      ...of("cluster").map((group) => cluster(map, group)),
    ];
    for (const layer of layers) drawn.addLayer(layer);
    onLoad(found);
  };
}

function named(feature, labelled) {
  const { kind, id, name } = feature.properties;
  const pointToLayer = (_, position) => L.circleMarker(position, { radius: 7, className: "place dot" });
  const [layer] = L.geoJSON(feature, { className: kind, pointToLayer }).getLayers();
  const label = { permanent: true, direction: "bottom", offset: [0, 6], className: "label" };
  return layer.bindTooltip(text(name), labelled ? label : { sticky: true }).on("click", () => address.go({ [kind]: id }));
}

function cluster(map, { geometry, properties: { count }, bbox: [west, south, east, north] }) {
  const side = 26 + 6 * String(count).length;
  const icon = L.divIcon({ html: text(String(count)), className: "cluster", iconSize: [side, side] });
  const zoomIn = () => map.fitBounds([[south, west], [north, east]], { padding: [60, 60], maxZoom: 20 });
  return L.marker([...geometry.coordinates].reverse(), { icon, title: `${count} places` })
    .on("click", zoomIn)
    .on("keypress", ({ originalEvent }) => originalEvent.key === "Enter" && zoomIn());
}

/** Arrows show which way a visitor's video can go and be found. */
function* arrows(map, { geometry, properties: { directions } }) {
  const lines = geometry.type === "LineString" ? [geometry.coordinates] : geometry.coordinates;
  for (const line of lines) {
    const points = line.map(([lon, lat]) => map.project([lat, lon]));
    let untilNext = ARROW_SPACING_PX / 2;
    for (let index = 1; index < points.length; index++) {
      const step = points[index].subtract(points[index - 1]);
      const length = Math.hypot(step.x, step.y);
      for (; untilNext < length; untilNext += ARROW_SPACING_PX) {
        const position = map.unproject(points[index - 1].add(step.multiplyBy(untilNext / length)));
        const rotate = `${Math.atan2(step.y, step.x) + (directions === "reverse" ? Math.PI : 0)}rad`;
        yield () => {
          const icon = L.divIcon({ html: el("span", { class: directions, style: { rotate } }), className: "arrow", iconSize: [12, 12] });
          return L.marker(position, { icon, interactive: false, keyboard: false });
        };
      }
      untilNext -= length;
    }
  }
}
