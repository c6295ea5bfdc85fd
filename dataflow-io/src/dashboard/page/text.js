// Elements and numbers. Whatever comes from the server enters the page as a text node.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null));
  return node;
}

// The server's sentences have names between backticks.
const sentence = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));

const NOTHING = "–";
const threeDigits = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

// Adding zero turns -0 into 0.
const compact = (value) => (value == null ? NOTHING : threeDigits.format(value + 0));
const count = (value) => (value == null ? NOTHING : whole.format(value));
const rate = (value) => (value == null ? NOTHING : `${compact(value)}/s`);
const percent = (share) => (share == null ? NOTHING : `${Math.round(100 * share)}%`);

function duration(seconds) {
  if (seconds == null) return NOTHING;
  if (seconds === 0) return "0";
  const units = [[3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"]];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1e-6, "µs"];
  return `${compact(seconds / size)} ${unit}`;
}

const keyOf = (queue) => `${queue.kind}:${queue.name}`;
const fillOf = (queue) => (queue.capacity ? Math.min(queue.depth / queue.capacity, 1) : 0);

// How much a queue deserves attention: loss first, then producers held back, then fill.
const concern = (queue) => 4 * (queue.lost > 0) + (queue.blocked ?? 0) + fillOf(queue);

function toneOf(queue) {
  if (queue.lost > 0) return "critical";
  if (fillOf(queue) > 0.8 || queue.blocked > 0.5) return "warning";
  return "notice";
}

function fillBar(queue) {
  const fill = element("i", toneOf(queue));
  fill.style.width = queue.depth && queue.capacity ? `max(3px, ${100 * fillOf(queue)}%)` : "0";
  return element("span", "bar", fill);
}
