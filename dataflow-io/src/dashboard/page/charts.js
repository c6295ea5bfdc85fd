// The last minutes of one queue.

const CHART_HEIGHT = 150;
const SHORTEST_SPAN = 30;

const CHARTS = [
  {
    title: "Flow",
    format: rate,
    tick: compact,
    lines: [["offered", "in", "notice"], ["delivered", "out", "fine"], ["lost", "lost", "critical"]],
  },
  { title: "Backlog", format: count, tick: compact, least: 4, lines: [["depth", "items", "conflated"]] },
  { title: "Wait", format: duration, least: 1e-4, lines: [["wait", "mean", "warning"]] },
  {
    title: "Time",
    format: percent,
    most: 1,
    lines: [["blocked", "blocked", "warning"], ["starved", "idle", "fine"]],
  },
];

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

class Chart {
  constructor(parent, { title, format, tick = format, lines, least = 1, most }) {
    Object.assign(this, { format, lines });
    this.subject = element("code");
    this.values = lines.map(() => element("b"));
    const keys = lines.map(([, label, tone], i) => element("span", `key ${tone}`, `${label} `, this.values[i]));
    const holder = element("div", "plot");
    const heading = element("h2", "", `${title} `, this.subject);
    parent.append(element("div", "panel chart", heading, element("div", "keys", ...keys), holder));

    const axis = {
      stroke: () => colour("muted"),
      font: `11px ${colour("sans")}`,
      grid: { stroke: () => colour("grid"), width: 1 },
      ticks: { show: false },
    };
    const series = ([, , tone]) => ({
      stroke: () => colour(tone),
      fill: () => `${colour(tone)}1c`,
      width: 1.75,
      points: { show: false },
    });
    const options = {
      width: 0,
      height: CHART_HEIGHT,
      padding: [8, 22, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "time" } },
      scales: {
        x: { range: (_, from, to) => [Math.min(from, to - SHORTEST_SPAN), to] },
        y: { range: (_, __, highest) => [0, most ?? Math.max(1.1 * highest, least)] },
      },
      axes: [
        { ...axis, size: 24, space: 60, values: (_, times) => times.map((time) => clock.format(1000 * time)) },
        { ...axis, size: 54, space: 28, values: (_, values) => values.map((value) => tick(value)) },
      ],
      series: [{}, ...lines.map(series)],
      hooks: { setCursor: [(plot) => this.showValues(plot)] },
    };
    this.plot = new uPlot(options, [[], ...lines.map(() => [])], holder);
    this.fit = () => this.plot.setSize({ width: holder.clientWidth, height: CHART_HEIGHT });
    addEventListener("resize", this.fit);
  }

  update(times, history) {
    this.subject.textContent = history.at(-1)?.name ?? "";
    this.plot.setData([times, ...this.lines.map(([field]) => history.map((queue) => queue?.[field] ?? null))]);
    this.fit();
    this.showValues(this.plot);
  }

  // Those under the pointer, or else the newest.
  showValues({ data, cursor }) {
    this.values.forEach((node, line) => (node.textContent = this.format(data[line + 1].at(cursor.idx ?? -1))));
  }
}
