/** Keeps the status of unfinished jobs up to date, without touching what the curator is typing. */

const EVERY_MS = 1500;

async function refresh() {
  if (!document.querySelector("[data-status] progress")) return;
  const html = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html");
  for (const status of document.querySelectorAll("[data-status]")) {
    status.replaceWith(fresh.querySelector(`[data-status="${status.dataset.status}"]`) ?? status);
  }
  setTimeout(refresh, EVERY_MS);
}

addEventListener("DOMContentLoaded", () => setTimeout(refresh, EVERY_MS));
