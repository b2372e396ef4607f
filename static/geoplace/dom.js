/** Build elements. Strings always become text, never markup. */

export function el(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "image", "line", "circle"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const present = (children) => children.flat(Infinity).filter(Boolean);
export const byId = (id) => document.getElementById(id);

/** Leaflet treats a string as markup, so names go to it as elements. */
export const text = (content) => el("span", {}, content);

export const figure = (content, caption) => el("figure", {}, content, el("figcaption", {}, caption));

/** A list item that leads to an address, or calls a function. */
export function row(target, label, note) {
  const [tag, attributes] = typeof target === "function" ? ["button", { click: target }] : ["a", { href: target }];
  return el("li", {}, el(tag, attributes, text(label), el("small", {}, note)));
}

export const list = (title, rows) => rows.length > 0 && [el("h3", {}, title), el("ul", { class: "rows" }, rows)];
export const percent = (share) => `${Math.floor(share * 100)}%`;
export const distance = (metres) => (metres < 1000 ? `${Math.round(metres)} m` : `${(metres / 1000).toFixed(1)} km`);
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
