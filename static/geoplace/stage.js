/** What one selection owns: the panel's content and its highlights on the map. The next selection ends it. */

import { byId, el, present } from "./dom.js";

export class Stage {
  static current = null;
  #ending = new AbortController();

  constructor(map, keepView = false) {
    Stage.current?.end();
    Stage.current = this;
    Object.assign(this, { map, keepView, signal: this.#ending.signal });
    if (!map.getPane("highlights")) map.createPane("highlights").style.zIndex = 620;
    this.highlights = L.featureGroup().addTo(map);
    this.asides = L.layerGroup().addTo(map); // drawn, but left out when the map is fitted
  }

  end() {
    this.#ending.abort();
    this.highlights.remove();
    this.asides.remove();
    byId("content").replaceChildren();
    byId("page").hidden = true;
    byId("home").hidden = false;
    document.title = "GeoPlace";
  }

  show(title, ...content) {
    this.signal.throwIfAborted();
    const heading = el("h2", { tabindex: -1 }, title);
    byId("content").replaceChildren(heading, ...present(content));
    byId("home").hidden = true;
    byId("page").hidden = false;
    document.title = `${title} · GeoPlace`;
    document.querySelector("main").scrollTop = 0;
    heading.focus({ preventScroll: true });
  }

  highlight(geometry, className = "") {
    const pointToLayer = (_, position) => L.circleMarker(position, { radius: 10, pane: "highlights", className: "highlight area" });
    const isLine = geometry.type.endsWith("LineString");
    if (isLine) L.geoJSON(geometry, { className: "casing", pane: "highlights", interactive: false }).addTo(this.highlights);
    const options = { className: `highlight ${isLine ? className : "area"}`, pane: "highlights", pointToLayer };
    return L.geoJSON(geometry, options).addTo(this.highlights);
  }

  fit() {
    const bounds = this.highlights.getBounds();
    if (bounds.isValid() && !this.keepView) this.map.fitBounds(bounds, { padding: [40, 40], maxZoom: 18, animate: false });
  }

  /** Run what fills the stage, and show what goes wrong. */
  async run(fill) {
    try {
      await fill(this);
    } catch (error) {
      if (this.signal.aborted) return;
      if (error.status === 404) this.show("Nothing here", el("p", {}, "It has been deleted, or the link is incomplete."));
      else this.show("That did not work", el("p", { class: "error", role: "alert" }, error.message));
    }
  }
}
