// Fetches the news once a second, and shows them.

const PERIOD = 1000;
const PATIENCE = 5000;
const MOST_FRAMES = 300;

async function get(query) {
  const response = await fetch(`?${query}`, { signal: AbortSignal.timeout(PATIENCE) });
  if (!response.ok) throw new Error(response.statusText);
  return (await response.text()).trimEnd().split("\n").map((line) => JSON.parse(line));
}

class Page {
  frames = [];
  chosen = null;
  followed = null;

  constructor(picture) {
    // A second click goes back to following the trouble.
    const select = (key) => {
      this.chosen = key === this.chosen ? null : key;
      this.show();
    };
    this.graph = new GraphView(byId("graph"), picture, select);
    this.charts = CHARTS.map((chart) => new Chart(byId("charts"), chart));
    this.table = new QueueTable(byId("queues").firstElementChild, select);
  }

  add([verdict, ...frames]) {
    if (this.verdict && this.verdict.run !== verdict.run) return location.reload();
    this.verdict = verdict;
    this.frames = [...this.frames, ...frames].slice(-MOST_FRAMES);
    this.show();
  }

  // The queue in trouble, or the last that was, or else the busiest.
  follow(queues) {
    const troubled = queues.find((queue) => queue.name === this.verdict.findings[0]?.queue);
    const [busiest] = queues.toSorted((a, b) => b.offered - a.offered);
    if (troubled) this.followed = keyOf(troubled);
    return (this.followed ??= busiest && keyOf(busiest));
  }

  show() {
    const queues = this.frames.at(-1)?.queues ?? [];
    const selected = this.chosen ?? this.follow(queues);
    showVerdict(this.verdict, queues);
    this.graph.update(queues, this.verdict, selected);
    this.table.update(queues, selected);
    byId("charts").hidden = byId("queues").hidden = queues.length === 0;
    const times = this.frames.map((frame) => frame.time / 1000);
    const history = this.frames.map((frame) => frame.queues.find((queue) => keyOf(queue) === selected));
    this.charts.forEach((chart) => chart.update(times, history));
  }
}

async function watch() {
  let page;
  for (;;) {
    const since = page?.frames.at(-1)?.time ?? 0;
    const requests = [get(`part=news&since=${since}`), page ? [] : get("part=picture")];
    const [news, [picture]] = await Promise.all(requests).catch(() => [null, []]);
    if (news) (page ??= new Page(picture)).add(news);
    const newest = page?.frames.at(-1)?.time;
    const status = [news ? news[0].status : "no answer", newest && clock.format(newest)];
    byId("status").textContent = status.filter(Boolean).join(" · ");
    document.body.className = news ? news[0].status : "lost-contact";
    await new Promise((resume) => setTimeout(resume, PERIOD));
  }
}

watch();
