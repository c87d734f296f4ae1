// Turns the server's answers into the three parts of the page: top, tools and table.
// Every control is a link, made by link(changes) from the current address.

import { chart, sparkline } from "./chart.js";
import { h } from "./dom.js";
import { bytes, compact, duration, whole } from "./format.js";

const pageSize = 50;
const kinds = { list: "list", zset: "sorted set", jobs: "jobs", string: "string", hash: "hash", set: "set", none: "no key" };
const filters = { queues: "Queues", jobs: "Jobs", keys: "All keys" };

export function listView(overview, page, place, link) {
  const { disk, clients } = overview;
  const db = Number(place.get("db"));
  const show = place.get("show") ?? "queues";
  const databases = [...overview.keys.keys()].filter((i) => i === 0 || i === db || overview.keys[i] > 0);
  const choice = (label, current, changes) => h("a", { href: link({ ...changes, after: null }), "aria-current": current }, label);
  return {
    title: "fastrq",
    top: [
      tiles(
        tile("Keys", whole(overview.keys.reduce((a, b) => a + b))),
        tile("Waiting calls", whole(overview.waiters), clients != null && `${whole(clients)} connected`),
        tile("Memory", bytes(overview.memory), overview.maxMemory > 0 && `limit ${bytes(overview.maxMemory)}`),
        disk ? tile("Disk", bytes(disk.used), `${bytes(disk.room)} to spare`) : tile("Disk", "None", "in memory only"),
        disk && tile("Mean sync", duration(disk.sync), disk.syncEvery ? `every ${duration(disk.syncEvery)}` : "before each reply")),
      trafficChart(overview),
    ],
    tools: [
      h("nav", { class: "choices", "aria-label": "What to list" },
        Object.entries(filters).map(([name, label]) => choice(label, name === show, { show: name }))),
      databases.length > 1 && h("nav", { class: "choices", "aria-label": "Database" },
        databases.map((i) => choice(`db ${i}`, i === db, { db: i }))),
    ],
    table: [
      page.rows.length > 0 ? keyTable(page.rows, place.get("sort") ?? "length", link) : noKeys(page, show, place.get("q")),
      pager(page.before, page.rows.length, page.total, link({ after: page.previous }), page.next && link({ after: page.next })),
    ],
  };
}

function keyTable(rows, sort, link) {
  const sortable = (label, by, classes) =>
    h("th", { class: classes, "aria-sort": by === sort && (by === "name" ? "ascending" : "descending") },
      h("a", { href: link({ sort: by, after: null }) }, label));
  const rate = (n) => h("td", { class: n ? "number" : "number faint" }, compact(n));
  return table(
    [sortable("Name", "name", "wide"), h("th", { class: "optional" }, "Type"), sortable("Length", "length", "number"),
      h("th", { class: "optional" }, "Last minute"), sortable("In/s", "in", "number"), sortable("Out/s", "out", "number")],
    rows.map((row) => [
      h("td", { class: "wide" },
        h("a", { class: "name", href: link({ id: row.id }) }, text(row.name)),
        notes(row).map(([note, classes]) => h("span", { class: `note ${classes ?? ""}` }, note))),
      h("td", { class: "optional" }, kind(row)),
      h("td", { class: "number" }, whole(row.len)),
      h("td", { class: "optional spark" }, sparkline(row.points)),
      rate(row.in), rate(row.out),
    ]));
}

function notes({ kind, states, ttl }) {
  return [
    kind === "jobs" && !states && ["unreadable", "bad"],
    states?.leased && [`${whole(states.leased)} leased`],
    states?.delayed && [`${whole(states.delayed)} delayed`],
    states?.dead && [`${whole(states.dead)} dead`, "bad"],
    ttl != null && [`expires in ${duration(ttl)}`],
  ].filter(Boolean);
}

function noKeys(page, show, search) {
  const what = { queues: "queues", jobs: "job queues", keys: "keys" }[show];
  if (page.total > 0) return empty("Nothing is left on this page");
  if (search) return empty(`No ${what} match`, "A search looks for part of a name. With a * it must fit the whole name.");
  return empty(`No ${what} yet`, "They appear here as soon as something is put in them.");
}

export function keyView(key, link) {
  const { states, elements, offset } = key;
  const isQueue = ["list", "zset", "jobs"].includes(key.kind);
  const total = states ? states.dead : key.len;
  const end = offset + elements.length;
  return {
    title: `${key.name.text} · fastrq`,
    top: [
      h("div", { class: "heading" },
        h("a", { id: "back", href: link({ id: null, offset: null }) }, "← Back"),
        h("h1", {}, text(key.name)), kind(key)),
      states
        ? tiles(
          tile("Ready", whole(key.len), key.len > 0 && `the oldest for ${duration(states.oldest)}`),
          tile("Leased", whole(states.leased)), tile("Delayed", whole(states.delayed)), tile("Dead", whole(states.dead)))
        : tiles(tile("Length", whole(key.len)), tile("Size", bytes(key.size)), tile("Expires", key.ttl == null ? "Never" : `in ${duration(key.ttl)}`)),
      isQueue && h("div", { class: "pair" },
        chart(states ? "Ready jobs" : "Length", key.points ?? idle(key.len), [{ field: "len", label: "now", value: whole(key.len) }]),
        trafficChart({ ...key, points: key.points ?? idle(key.len) })),
    ],
    tools: [h("h2", {}, states ? "Dead jobs" : key.kind === "string" ? "Value" : "Elements")],
    table: [
      elements.length > 0 ? elementTable(key)
        : total > 0 ? empty("Nothing is left on this page")
          : states ? empty("No dead jobs", "A job dies when it is buried, or fails its last attempt.")
            : empty("Empty", "A key exists only while it has elements."),
      pager(offset, elements.length, total,
        link({ offset: Math.max(Math.min(offset, total) - pageSize, 0) }), end < total && link({ offset: end })),
    ],
  };
}

// A queue has no points if it has had no traffic.
const idle = (len) => Array(60).fill({ len, in: 0, out: 0 });

function elementTable({ kind, elements, offset }) {
  const index = ["#", "number faint", (_, i) => whole(offset + i)];
  const value = (label) => [label, "wide value", (e) => text(e.value)];
  const columns = {
    list: [index, value("Value")],
    zset: [index, ["Score", "number", (e) => e.score], value("Value")],
    hash: [["Field", "half value", (e) => text(e.field)], value("Value")],
    set: [value("Member")],
    string: [value("Text")],
    jobs: [
      ["ID", "number", (e) => String(e.job.id)],
      ["Died", "optional", (e) => `${duration(Math.round(e.job.age))} ago`],
      ["Attempts", "number optional", (e) => whole(e.job.attempts)],
      ["Error", "half value", (e) => text(e.job.error)], value("Body"),
    ],
  }[kind];
  return table(
    columns.map(([label, classes]) => h("th", { class: classes }, label)),
    elements.map((e, i) => columns.map(([, classes, cell]) => h("td", { class: classes }, cell(e, i)))));
}

const trafficChart = (of) => chart("Elements a second", of.points, [
  { field: "in", label: "in", value: compact(of.in) },
  { field: "out", label: "out", value: compact(of.out) },
]);

// text shows a user's bytes. bdi keeps right-to-left text from reordering its neighbours.
const text = ({ text, quoted, size }) => [
  h("bdi", { class: quoted && "quoted", title: quoted && "Quoted, with escapes for what would not show" }, text),
  size != null && h("span", { class: "note" }, `… ${bytes(size)} in all`),
];

const kind = (of) => h("span", { class: `kind ${of.kind}` }, kinds[of.kind]);
const tiles = (...all) => h("dl", { class: "tiles" }, all);
const tile = (label, value, note) =>
  h("div", { class: "card" }, h("dt", {}, label), h("dd", {}, h("b", {}, value), note && h("small", {}, note)));
const empty = (title, hint) => h("div", { class: "empty" }, h("b", {}, title), hint && h("p", {}, hint));
const table = (head, rows) =>
  h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map((cells) => h("tr", {}, cells))));

function pager(before, shown, total, previous, next) {
  return total > 0 && h("nav", { class: "pager", "aria-label": "Pages" },
    h("span", {}, shown > 0 ? `${whole(before + 1)}–${whole(before + shown)} of ${whole(total)}` : `${whole(total)} in all`),
    h("a", { id: "previous", href: before > 0 && previous }, "Previous"),
    h("a", { id: "next", href: next || null }, "Next"));
}
