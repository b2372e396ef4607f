/** The map in the admin: it edits a boundary, or shows a route's line. */

import { mapFeatures } from "./api.js";
import { byId, text } from "./dom.js";
import { addStreetPlan } from "./layers.js";

const map = window.map_main;
const start = JSON.parse(byId("start").textContent);
const field = document.querySelector("textarea[data-boundary]");
const SHAPE = { color: "#c73e06", weight: 3, fillOpacity: 0.3 };
const shapes = L.featureGroup().addTo(map);
const neighbours = L.layerGroup().addTo(map);

function draw(geometry) {
  shapes.clearLayers();
  const parts = geometry?.type === "MultiPolygon" ? geometry.coordinates.map((coordinates) => ({ type: "Polygon", coordinates })) : [geometry];
  for (const layer of L.geoJSON(parts.filter(Boolean), SHAPE).getLayers()) shapes.addLayer(layer);
  const bounds = shapes.getLayers().length ? shapes.getBounds() : start.extent;
  if (bounds) map.fitBounds(bounds, { padding: [70, 70], maxZoom: 19, animate: false });
}

function readField() {
  try {
    draw(JSON.parse(field.value));
  } catch {
    draw(null); // the form reports what is wrong with it
  }
}

function writeField() {
  const coordinates = shapes.toGeoJSON(8).features.flatMap(({ geometry }) => (geometry.type === "Polygon" ? [geometry.coordinates] : geometry.coordinates));
  field.value = coordinates.length ? JSON.stringify({ type: "MultiPolygon", coordinates }) : "";
}

async function showNeighbours() {
  const { features } = await mapFeatures(map, "places");
  const others = features.filter(({ geometry, properties }) => geometry.type !== "Point" && properties.id !== start.own_place);
  // They cannot be edited here, but vertices snap to them.
  const options = { className: "neighbour", pmIgnore: true, snapIgnore: false };
  const onEachFeature = ({ properties }, layer) => layer.bindTooltip(text(properties.name), { sticky: true });
  neighbours.clearLayers().addLayer(L.geoJSON(others, { ...options, onEachFeature }));
  shapes.bringToFront();
}

if (start.street_plan) addStreetPlan(map, start.street_plan, { pmIgnore: true, snapIgnore: false });
if (field) {
  // Vertices are moved by pointer; by keyboard, the boundary is edited as GeoJSON.
  L.Marker.mergeOptions({ keyboard: false });
  readField();
  map.pm.setGlobalOptions({ layerGroup: shapes, pathOptions: SHAPE, snapDistance: 12 });
  const unwanted = ["drawMarker", "drawCircleMarker", "drawPolyline", "drawCircle", "drawText", "rotateMode"];
  map.pm.addControls(Object.fromEntries(unwanted.map((tool) => [tool, false])));
  for (const tool of document.querySelectorAll(".leaflet-buttons-control-button")) tool.ariaLabel = tool.closest("[title]").title;
  if (shapes.getLayers().length) map.pm.enableGlobalEditMode();
  map.on("pm:create pm:cut pm:remove", () => setTimeout(writeField));
  shapes.on("pm:edit", writeField);
  field.onchange = readField;
} else {
  draw(start.line);
}
map.on("moveend", showNeighbours);
showNeighbours();
