// Every queue, in the graph's order.

const COLUMNS = [
  ["Backlog", (queue) => count(queue.depth)],
  ["Capacity", (queue) => count(queue.capacity)],
  ["High water", (queue) => count(queue.high_water)],
  ["In", (queue) => rate(queue.offered)],
  ["Out", (queue) => rate(queue.delivered)],
  ["Conflated", (queue) => rate(queue.conflated || null)],
  ["Lost", (queue) => rate(queue.lost || null), "critical"],
  ["Lost in all", (queue) => count(queue.lost_in_all || null), "critical"],
  ["Wait", (queue) => duration(queue.wait)],
  ["Blocked", (queue) => percent(queue.blocked)],
  ["Idle", (queue) => percent(queue.starved)],
];

// Rows are kept from one second to the next, so that a click or the focus is not lost.
class QueueTable {
  constructor(table, select) {
    const titles = ["Queue", "Fill", ...COLUMNS.map(([title]) => title)];
    Object.assign(this, { select, body: element("tbody"), rows: new Map() });
    table.append(element("thead", "", element("tr", "", ...titles.map((title) => element("th", "", title)))), this.body);
  }

  row(queue) {
    const key = keyOf(queue);
    if (!this.rows.has(key)) {
      const name = element("td", "", element("button", "name", queue.name));
      const row = element("tr", "", name, element("td"), ...COLUMNS.map(() => element("td")));
      row.onclick = () => this.select(key);
      this.rows.set(key, this.body.appendChild(row));
    }
    return this.rows.get(key);
  }

  update(queues, selected) {
    for (const queue of queues) {
      const row = this.row(queue);
      const [, fill, ...cells] = row.cells;
      row.classList.toggle("selected", keyOf(queue) === selected);
      fill.replaceChildren(fillBar(queue));
      COLUMNS.forEach(([, show, tone = ""], column) => {
        const text = show(queue);
        Object.assign(cells[column], { textContent: text, className: text === NOTHING ? "none" : tone });
      });
    }
  }
}
