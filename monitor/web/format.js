// Spells numbers.

const formatter = (options) => new Intl.NumberFormat("en", options).format;

export const whole = formatter({});
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });

export function bytes(n) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), units.length - 1);
  const scaled = n / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 100 ? 1 : 0)} ${units[power]}`;
}

export function duration(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1, "s"];
  const scaled = seconds / size;
  return `${whole(Number(scaled.toFixed(scaled < 10 ? 1 : 0)))} ${unit}`;
}
