const map = window.map_main;
const [status, progress] = ["status", "progress"].map((id) => document.getElementById(id));
const getJson = async (url) => (await fetch(url)).json();
const text = (content) => Object.assign(document.createElement("span"), { textContent: content });
const HIGHLIGHT = { color: "#d9480f", weight: 6, className: "highlight" };

if (document.querySelector("[data-sample]")) {
  const fills = { land: "#eef0e6", street: "#fff", building: "#d9d4ca" };
  const style = ({ properties }) => ({ stroke: false, fillColor: fills[properties.kind], fillOpacity: 1, fillRule: "nonzero" });
  L.geoJSON(await getJson("/samples/street-plan.geojson"), { style, interactive: false }).addTo(map);
}
const catalogue = L.geoJSON(await getJson("/map/features"), {
  onEachFeature: (feature, layer) => layer.bindTooltip(text(feature.properties.name)),
}).addTo(map);
if (catalogue.getLayers().length) map.fitBounds(catalogue.getBounds());
const highlights = L.featureGroup().addTo(map);

function show({ result, kind }) {
  if (result.status !== "found") return "Not found";
  if (kind === "video") {
    for (const samples of Map.groupBy(result.track, (sample) => sample.journey).values()) {
      L.polyline(samples.map(({ lat, lon }) => [lat, lon]), HIGHLIGHT).addTo(highlights);
    }
  } else {
    const isFound = ({ properties }) => properties.kind === "place" && properties.id === result.candidates[0].place_id;
    L.geoJSON(catalogue.toGeoJSON(), { filter: isFound, style: HIGHLIGHT }).addTo(highlights);
  }
  map.fitBounds(highlights.getBounds(), { padding: [60, 60], maxZoom: 18 });
  return result.place ?? result.segments.map((segment) => segment.route).join(", ");
}

async function ask(file) {
  highlights.clearLayers();
  const body = new FormData();
  body.append("file", file);
  let query = await (await fetch("/api/queries/", { method: "POST", body })).json();
  while (["queued", "running"].includes(query.status)) {
    status.textContent = query.stage;
    Object.assign(progress, { hidden: false, value: query.progress });
    await new Promise((resolve) => setTimeout(resolve, 300));
    query = await getJson(`/api/queries/${query.token}/`);
  }
  progress.hidden = true;
  status.textContent = query.result ? show(query) : query.error || query.detail || query.file;
}

document.getElementById("file").onchange = (event) => ask(event.target.files[0]);
for (const button of document.querySelectorAll("[data-sample]")) {
  const { sample } = button.dataset;
  button.onclick = async () => ask(new File([await (await fetch(`/samples/${sample}`)).blob()], sample));
}
document.body.dataset.ready = "";
