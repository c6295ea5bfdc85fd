// The graph: cards placed by dagre, over the arrows between them.

const QUEUE_CARD = { width: 216, height: 112 };
const STAGE_ROW = 24;
const SCALES = { smallest: 0.7, largest: 1.15 };

function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

// Nodes of several names are called by what the names begin with, if that says enough.
function titleOf({ names }) {
  const [first] = names;
  if (names.every((name) => name === first)) return first;
  let common = first;
  while (!names.every((name) => name.startsWith(common))) common = common.slice(0, -1);
  return common.length > 2 ? `${common}…` : `${first}, …`;
}

function heading(row) {
  const many = row.names.length > 1 ? element("span", "many", `×${row.names.length}`) : null;
  const name = element("span", "name", titleOf(row));
  name.title = [...new Set(row.names)].join(", ");
  return element("div", "row", name, many);
}

function sizeOf(card) {
  if (card.kind) return { ...QUEUE_CARD };
  const widths = card.rows.map((row) => 8 * titleOf(row).length + (row.names.length > 1 ? 72 : 32));
  return { width: Math.min(Math.max(104, ...widths), 216), height: STAGE_ROW * card.rows.length + 20 };
}

// Like queues as one: their sums, and the worst of their shares and waits.
function together(queues) {
  const sum = (field) => queues.reduce((total, queue) => total + (queue[field] ?? 0), 0);
  const worst = queues.reduce((a, b) => (concern(b) > concern(a) ? b : a));
  const summed = ["offered", "delivered", "conflated", "lost"].map((field) => [field, sum(field)]);
  return { ...worst, ...Object.fromEntries(summed) };
}

class GraphView {
  constructor(panel, { cards }, select) {
    const layout = new dagre.graphlib.Graph();
    layout.setGraph({ rankdir: "LR", ranksep: 56, nodesep: 26, marginx: 8, marginy: 16 });
    cards.forEach((card, index) => layout.setNode(index, sizeOf(card)));
    cards.forEach((card, to) => card.inputs.forEach((from) => layout.setEdge(from, to, {})));
    dagre.layout(layout);
    const { width, height } = layout.graph();

    this.cards = cards.map((card, index) => this.card(card, layout.node(index), select));
    this.arrows = layout.edges().map((link) => this.arrow(layout, link));
    const arrows = svg("svg", { width, height });
    arrows.append(...this.arrows.map((arrow) => arrow.node));
    const canvas = element("div", "canvas", arrows, ...this.cards.map((card) => card.node));
    panel.replaceChildren(canvas);
    const fit = () => {
      const fitting = (panel.clientWidth - 32) / width;
      canvas.style.zoom = Math.max(SCALES.smallest, Math.min(SCALES.largest, fitting));
    };
    fit();
    addEventListener("resize", fit);
  }

  card(card, { x, y, width, height }, select) {
    const figures = card.kind ? element("div", "figures") : null;
    const node = element(card.kind ? "button" : "div", "", ...card.rows.map(heading), figures);
    const place = { left: x - width / 2, top: y - height / 2, width, height };
    Object.entries(place).forEach(([side, pixels]) => (node.style[side] = `${pixels}px`));
    const keys = card.kind ? card.rows[0].names.map((name) => keyOf({ kind: card.kind, name })) : [];
    const view = { ...card, node, figures, keys, queue: null };
    node.onclick = () => view.queue && select(keyOf(view.queue));
    return view;
  }

  // From side to side, through the gaps that dagre has left for it in the ranks between.
  arrow(layout, link) {
    const [from, to] = [layout.node(link.v), layout.node(link.w)];
    const end = { x: to.x - to.width / 2 - 2, y: to.y };
    const points = [{ x: from.x + from.width / 2, y: from.y }, ...layout.edge(link).points.slice(2, -2), end];
    const curve = ({ x, y }, index) => {
      const before = points[index];
      const middle = (before.x + x) / 2;
      return `C${middle},${before.y} ${middle},${y} ${x},${y}`;
    };
    const node = svg("g", {});
    node.append(
      svg("path", { class: "line", d: `M${points[0].x},${points[0].y} ${points.slice(1).map(curve).join(" ")}` }),
      svg("path", { class: "head", d: `M${end.x + 1},${end.y} l-8,-4.5 v9 z` }),
    );
    return { node, from: this.cards[link.v], to: this.cards[link.w] };
  }

  update(queues, verdict, selected) {
    const known = new Map(queues.map((queue) => [keyOf(queue), queue]));
    for (const card of this.cards) {
      const members = card.keys.map((key) => known.get(key)).filter(Boolean);
      card.queue = members.length ? together(members) : null;
      const isSlow = (node) => card.rows.some((row) => row.nodes.includes(node));
      const finding = verdict.findings.find(({ bottleneck }) => bottleneck?.nodes.some(isSlow));
      card.node.className = `card ${card.kind ? "queue" : "stages"}`;
      if (finding) card.node.classList.add("bottleneck", finding.severity);
      card.node.classList.toggle("selected", card.keys.includes(selected));
      const loses = (name) => verdict.losses.some((loss) => loss.at === name);
      card.rows.forEach((row, index) => card.node.children[index].classList.toggle("loses", row.names.some(loses)));
      if (card.queue) card.figures.replaceChildren(...this.figures(card));
    }
    for (const { node, from, to } of this.arrows) {
      const flow = from.queue?.delivered ?? to.queue?.offered ?? 0;
      node.setAttribute("class", to.queue?.blocked > 0.5 ? "held" : flow > 0 ? "flowing" : "");
    }
  }

  figures({ queue, bound, keys }) {
    const pair = (left, right) => element("div", "pair", left, right);
    const figure = (label, value, tone = "") => element("span", tone, element("small", "", label), value);
    const level = queue.capacity ? `${count(queue.depth)} / ${compact(queue.capacity)}` : count(queue.depth);
    const label = queue.capacity ? (keys.length > 1 ? "fullest " : "") : "lag ";
    const given =
      queue.lost > 0 ? figure("lost ", rate(queue.lost), "critical")
      : queue.conflated > 0 ? figure("conflated ", rate(queue.conflated), "conflated")
      : queue.blocked > 0.05 ? figure("blocked ", percent(queue.blocked), "warning")
      : figure("no loss", "");
    return [
      element("div", "bound", queue.capacity ? bound : "at the broker"),
      fillBar(queue),
      pair(figure(label, level), given),
      pair(figure("in ", rate(queue.offered)), figure("out ", rate(queue.delivered))),
    ];
  }
}
