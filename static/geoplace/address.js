/** The view and the selection live in the address, after the #, which browsers never send to a server. */

const SELECTIONS = ["place", "route", "result"];

export const read = () => new URLSearchParams(location.hash.slice(1));

function changed(changes) {
  const parameters = read();
  for (const [name, value] of Object.entries(changes)) {
    if (value) parameters.set(name, value);
    else parameters.delete(name);
  }
  return `#${String(parameters).replaceAll("%2F", "/").replaceAll("%2C", ",")}`;
}

/** Without a new entry in the history. */
export const note = (changes) => history.replaceState(null, "", changed(changes));

/** With no view in it, so that following it brings the selection into view. */
export const linkTo = (selection = {}) => changed({ map: null, ...Object.fromEntries(SELECTIONS.map((name) => [name, null])), ...selection });

export function go(selection) {
  history.pushState(null, "", linkTo(selection));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function view() {
  const [zoom, lat, lon] = (read().get("map") ?? "").split("/").map(Number);
  return Number.isFinite(zoom + lat + lon) ? { zoom, centre: [lat, lon] } : null;
}

export function noteView(map) {
  const { lat, lng } = map.getCenter().wrap();
  note({ map: `${map.getZoom()}/${lat.toFixed(5)}/${lng.toFixed(5)}` });
}
