// The three answers at the top: where, what is lost, and what to do.

const MOST_LOSSES = 4;
const MOST_OTHERS = 4;

const CAUSES = {
  overflow: "dropped by",
  rejected: "refused by",
  expired: "expired at",
  shed: "shed by",
  failed: "failed in",
  dead_lettered: "dead-lettered to",
  lost: "deleted by the broker of",
  skipped: "skipped by",
};

const note = (...parts) => element("p", "note", ...parts);
const answer = (tone, ...parts) => element("p", `answer ${tone}`, ...parts);

function showVerdict(verdict, queues) {
  const [worst, ...others] = verdict.findings;
  document.title = `${verdict.headline} · dataflow`;
  byId("verdict").className = `panel ${verdict.severity}`;
  byId("headline").textContent = verdict.headline;
  byId("summary").replaceChildren(...sentence(verdict.error ?? worst?.text ?? calm(verdict)));
  byId("bottleneck").replaceChildren(...bottleneckOf(verdict));
  byId("losses").replaceChildren(...lossesOf(verdict, queues));
  byId("levers").replaceChildren(leversOf(verdict));
  byId("others").replaceChildren(...abridged(others, MOST_OTHERS, otherFinding, "li"));
}

function calm({ status }) {
  return status === "running" || status === "draining" ? "No queue has a backlog." : "The graph has stopped.";
}

function abridged(items, most, show, tag) {
  const rest = items.length > most ? [element(tag, "note", `and ${items.length - most} more`)] : [];
  return [...items.slice(0, most).map(show), ...rest];
}

function bottleneckOf({ findings }) {
  const { bottleneck, severity } = findings.find((finding) => finding.bottleneck) ?? {};
  if (!bottleneck) return [answer("", findings.length ? "No stage" : "None")];
  const { stages, behind } = bottleneck;
  const where = stages.includes(behind) ? null : note("takes its items from ", element("code", "", behind));
  return [answer(severity, stages.join(" → ") || "An inner stream"), where ?? ""];
}

function lossesOf({ losses, span }, queues) {
  const conflated = queues.reduce((sum, queue) => sum + queue.conflated, 0);
  const byDesign = conflated > 0 ? [note(`${rate(conflated)} replaced by newer values, by design`)] : [];
  if (losses.length === 0) return [answer("", "Nothing"), ...byDesign];
  const total = losses.reduce((sum, loss) => sum + loss.items, 0);
  const line = ({ at, cause, items }) => note(`${count(items)} ${CAUSES[cause]} `, element("code", "", at));
  return [
    answer("critical", count(total), element("small", "", ` in ${Math.round(span)} s`)),
    ...abridged(losses, MOST_LOSSES, line, "p"),
    ...byDesign,
  ];
}

function leversOf({ findings: [worst], losses, error }) {
  if (worst) return element("ol", "", ...worst.levers.map((lever) => element("li", "", ...sentence(lever))));
  if (error) return note("Fix the cause of the error, and start the graph again.");
  if (losses.length) return note("Look at the stage that loses the items: no queue is to blame.");
  return answer("", "Nothing");
}

function otherFinding({ title, severity, text, levers }) {
  const advice = element("span", "note", " ", ...sentence(levers[0]));
  return element("li", severity, element("b", "", title), " ", ...sentence(text), advice);
}
