// Draws series of points, a second apart, the newest at the right edge.

import { h } from "./dom.js";
import { compact, duration } from "./format.js";

// chart draws the given fields of points, each as {field, label, value}.
export function chart(title, points, lines) {
  points ??= [];
  const span = [60, 120, 300].find((seconds) => points.length <= seconds);
  const top = ceiling(points, lines.map((line) => line.field));
  return h("figure", { class: "card chart" },
    h("figcaption", {},
      h("h2", {}, title),
      lines.map(({ field, label, value }) => h("span", { class: `legend ${field}` }, `${label} `, h("b", {}, value)))),
    h("div", { class: "plot", "aria-hidden": "true" },
      h("div", { class: "scale" }, [top, top / 2, 0].map((n) => h("span", {}, compact(n)))),
      canvas(span, top,
        h("path", { class: "grid", d: [0, top / 2, top].map((y) => `M0 ${-y}H${span}`).join("") }),
        lines.flatMap(({ field }) => trace(points, field, span))),
      h("div", { class: "time" }, h("span", {}, `${duration(span)} ago`), h("span", {}, "now"))));
}

export function sparkline(points) {
  const span = 60;
  return points?.length > 1 && canvas(span, ceiling(points, ["len"]), trace(points, "len", span));
}

const canvas = (span, top, ...paths) =>
  h("svg", { viewBox: `0 ${-top} ${span} ${top}`, preserveAspectRatio: "none", "aria-hidden": "true" }, ...paths);

function trace(points, field, span) {
  if (points.length < 2) return [];
  const x = (i) => (span * (span - points.length + i)) / (span - 1);
  const line = "M" + points.map((point, i) => `${x(i).toFixed(2)} ${-point[field]}`).join("L");
  return [
    h("path", { class: `area ${field}`, d: `${line}V0H${x(0).toFixed(2)}Z` }),
    h("path", { class: `line ${field}`, d: line }),
  ];
}

// ceiling returns a round number, whose half is whole, that no value exceeds.
function ceiling(points, fields) {
  const most = Math.max(2, ...points.flatMap((point) => fields.map((field) => point[field])));
  const power = 10 ** Math.floor(Math.log10(most));
  return [1, 2, 3, 4, 6, 8, 10].map((n) => n * power).find((n) => n >= most && n % 2 === 0);
}
