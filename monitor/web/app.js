// Keeps the page in step with the server, and with the address after "#", which holds
// all of its state.

import { render } from "./dom.js";
import { keyView, listView } from "./views.js";

const refreshEvery = 1000;
const patience = 30_000;

const $ = (id) => document.getElementById(id);
const place = () => new URLSearchParams(location.hash.slice(1));

let paused = false;
let timer, pending, shownPlace;

function link(changes) {
  const next = place();
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  return `#${next}`;
}

async function get(name, query, signal) {
  // A relative address would inherit a password from the page's, which fetch refuses.
  const url = new URL(`${name}?${query}`, location.origin + location.pathname);
  const reply = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(patience)]) }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (!reply.ok) throw new Error(`The server says: ${await reply.text()}`);
  return reply.json();
}

async function load(at, signal) {
  if (at.has("id")) return keyView(await get("key.json", at, signal), link);
  const [overview, page] = await Promise.all([get("overview.json", "", signal), get("keys.json", at, signal)]);
  return listView(overview, page, at, link);
}

async function refresh() {
  clearTimeout(timer);
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const at = place();
  const began = performance.now();
  const outcome = await load(at, signal).catch((error) => error);
  if (signal.aborted) return;
  if (outcome instanceof Error) {
    showStatus(outcome.message);
  } else {
    show(outcome, at);
    showStatus("");
  }
  // The more keys a listing has to scan, the less often it is repeated.
  const rest = Math.min(Math.max(refreshEvery, 4 * (performance.now() - began)), patience);
  if (!paused && !document.hidden) timer = setTimeout(refresh, rest);
}

function show(view, at) {
  document.title = view.title;
  for (const part of ["top", "tools", "table"]) render($(part), view[part]);
  $("contents").hidden = false;
  $("search").hidden = at.has("id");
  if (document.activeElement !== $("search")) $("search").value = at.get("q") ?? "";
  if (at.get("id") !== shownPlace?.get("id")) scrollTo(0, 0);
  else if (`${at}` !== `${shownPlace}` && $("contents").getBoundingClientRect().top < 0) $("contents").scrollIntoView();
  shownPlace = at;
}

function showStatus(problem) {
  const status = problem ? "Stale" : paused ? "Paused" : "Live";
  document.body.dataset.status = status.toLowerCase();
  render($("status"), status);
  render($("problem"), problem);
  $("problem").hidden = !problem;
}

function togglePause() {
  paused = !paused;
  $("pause").textContent = paused ? "Resume" : "Pause";
  refresh();
}

function moveFocus(step) {
  const names = [...document.querySelectorAll("a.name")];
  names[Math.max(names.indexOf(document.activeElement) + step, 0)]?.focus();
}

const shortcuts = new Map([
  ["/", () => $("search").select()],
  ["j", () => moveFocus(+1)],
  ["k", () => moveFocus(-1)],
  ["[", () => $("previous")?.click()],
  ["]", () => $("next")?.click()],
  ["p", togglePause],
  ["Escape", () => $("back")?.click()],
]);

addEventListener("keydown", (event) => {
  if (event.metaKey || event.ctrlKey !== event.altKey) return; // both together are AltGr
  const typing = event.target === $("search");
  const action = typing ? ["Enter", "ArrowDown"].includes(event.key) && shortcuts.get("j") : shortcuts.get(event.key);
  if (action) {
    event.preventDefault();
    action();
  }
});
$("search").addEventListener("input", () => location.replace(link({ q: $("search").value, after: null })));
$("pause").addEventListener("click", togglePause);
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || paused || refresh());
refresh();
