// The daemon's pages. Each part is drawn again only when what it shows has changed, so that polling
// takes neither the focus nor the scroll position from the reader.
/* global el, card, figures, badge, table, bar, empty, format, choices, showTimesIn, lossChart, reportView, verdictTone */
/* global forecastCard, publishedRiskCards, testedRiskCards, experimentsCard, scoresCard, changesOf */
"use strict";

const POLL_MILLISECONDS = 1000;
const page = document.getElementById("page");
const parts = new Map();

class Refusal extends Error {}

async function get(...path) {
  const query = path[path.length - 1] instanceof URLSearchParams ? `?${path.pop()}` : "";
  const reply = await fetch(`v1/${path.map(encodeURIComponent).join("/")}${query}`);
  const body = await reply.json();
  if (!reply.ok) {
    throw reply.status === 503 ? new Error(body.error) : new Refusal(body.error);
  }
  return body;
}

/** Fills the page's part called `name` with what `draw` returns, unless `key` is as it was or a menu there is open. */
async function part(name, key, draw) {
  if (!parts.has(name)) {
    parts.set(name, { box: page.appendChild(el("div.stack")) });
  }
  const own = parts.get(name);
  const isChoosing = CSS.supports("selector(:open)") && own.box.querySelector("select:open");
  if (own.key !== JSON.stringify(key) && !isChoosing) {
    const nodes = [await draw()].flat().filter(Boolean);
    const focused = own.box.contains(document.activeElement) && document.activeElement.getAttribute("href");
    own.box.replaceChildren(...nodes);
    own.key = JSON.stringify(key);
    [...own.box.querySelectorAll("a")].filter((a) => a.getAttribute("href") === focused).forEach((a) => a.focus());
  }
}

const jobLink = (name) => el("a", { href: `#/jobs/${encodeURIComponent(name)}` }, name);
const runLink = (id) => el("a", { href: `#/runs/${id}` }, `Run ${id}`);
const secondsOf = (time) => Date.parse(`${time.replace(" ", "T")}${time.length > 10 ? "Z" : ""}`) / 1000;
const when = (seconds) => new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const fromNow = (at, now) => (at > now ? `in ${format.span(at - now)}` : `${format.span(now - at)} ago`);
const clock = (at, now) => el("span", { "data-at": at }, fromNow(at, now));

/** Clocks change in place, as a card that is drawn again in the middle of a click loses it. */
function tickClocks(now) {
  page.querySelectorAll("[data-at]").forEach((node) => node.replaceChildren(fromNow(Number(node.dataset.at), now)));
}

function adviceFor(job) {
  if (job.error) {
    return el("p.soft", "No model yet. Mend the job's file, then run ", el("code", "tftctl reload"));
  }
  if (job.active_run && job.active_run.publish) {
    return el("p.soft", "Its first model is on the way, in ", runLink(job.active_run.id));
  }
  return el("p.soft", "No model yet. Train one with ", el("code", `tftctl start ${job.name}`));
}

/** A risk job is judged by its VaR, and any other by its verdict. */
function standingOf(job) {
  const { model, publication } = job;
  if (!model) {
    return adviceFor(job);
  }
  if (!publication || !publication.var_level) {
    return el(`p${verdictTone(model.outcome)}`, model.verdict);
  }
  const name = `The published ${format.quantile(publication.var_level)} VaR`;
  return el("p", publication.var_outcomes
    ? `${name} was exceeded by ${format.count(publication.var_exceptions)} of its last ${format.count(publication.var_outcomes)} outcomes`
    : `${name} has no outcome yet`);
}

function liveFigure(job) {
  const { model, publication } = job;
  const link = (text) => el("a", { href: `#/scores/${encodeURIComponent(job.name)}` }, text);
  if (publication && publication.var_level) {
    return ["Live exceptions", link(format.loss(publication.var_exceptions / publication.var_outcomes))];
  }
  if (publication && publication.outcomes > 0) {
    return ["Live coverage", link(format.percent(publication.coverage))];
  }
  return ["Test coverage", format.percent(model && model.coverage)];
}

function jobCard(job, now, title) {
  const run = job.active_run || job.last_run;
  const { publication } = job;
  const state = run ? run.state : "new";
  const marks = [job.check.ok ? "ok" : "needs_a_look", job.pinned && "pinned", job.baseline && "baseline", job.error ? "broken" : state];
  showTimesIn(job.timezone);
  return el("section.card",
    el("div.head", el("div", title, standingOf(job)), el("div.head", marks.filter(Boolean).map(badge))),
    job.check.reasons.map(({ text }) => el("p.fault", text[0].toUpperCase() + text.slice(1))),
    figures([
      ["Newest bar", format.zonedTime(publication && publication.newest)],
      ["Published", publication ? clock(secondsOf(publication.published_at), now) : "never"],
      ["Next run", job.next_run_at ? clock(job.next_run_at, now) : "by hand"],
      liveFigure(job),
    ]));
}

async function livePart(job, active) {
  const run = active && await get("runs", active.id);
  const progress = run && run.progress;
  const isStepping = progress && ["training", "refitting"].includes(progress.activity);
  await part(`live ${job}`, progress, () => progress && el("section.card",
    el("div.head", el("h2", jobLink(run.job), " · ", runLink(run.id)), el("span.soft", [progress.activity, progress.device].filter(Boolean).join(" on "))),
    bar(isStepping ? progress.step / progress.total_steps : progress.share_done, "Progress"),
    figures([
      isStepping ? ["Step", `${format.count(progress.step)} / ${format.count(progress.total_steps)}`] : ["Steps", format.count(progress.step)],
      ["Epoch", format.ratio(progress.epoch)],
      ["Windows a second", format.count(progress.windows_per_second)],
      isStepping && ["Time left", format.span(progress.seconds_left)],
      ["Validation skill", format.skill(progress.validation_loss ? 1 - progress.validation_loss / progress.baseline_loss : null)],
      "gpu_utilization" in progress && ["GPU busy", format.percent(progress.gpu_utilization)],
    ]),
    run.curve.length > 1 && lossChart(run.curve, progress.baseline_loss)));
}

function historyCard(runs) {
  return card("Runs", null, runs.length ? table(runs, [
    ["Run", (run) => runLink(run.id)],
    ["Job", (run) => jobLink(run.job)],
    ["State", (run) => badge(run.state)],
    ["Queued", (run) => when(run.queued_at)],
    ["Took", (run) => format.span(run.started_at && run.ended_at ? run.ended_at - run.started_at : null), "number"],
    ["Outcome", (run) => [changesOf(run), run.message].filter(Boolean).join(": "), "prose"],
  ]) : empty("Nothing has run yet."));
}

const historyPart = (runs) => part("history", runs.map((run) => [run.id, run.state]), () => historyCard(runs));

async function scoresPage(status, name) {
  const { publication } = await get("jobs", name);
  const groups = [...publication && publication.books.length ? ["book"] : [], "month", "step", "symbol"];
  await part("scores", publication, async () => [
    el("h1", "Live scores of ", jobLink(name)),
    ...await Promise.all(groups.map((by) => scoresCard(name, by))),
  ]);
}

async function overview(status) {
  await part("jobs", status.jobs, () => (status.jobs.length
    ? [el("h1", "Jobs"), el("div.columns", status.jobs.map((job) => jobCard(job, status.now, el("h2", jobLink(job.name)))))]
    : el("section.card", empty("There are no jobs yet. Save what ", el("code", "tft init --database FILE"),
      " prints as NAME.json in the folder of jobs, then run ", el("code", "tftctl reload")))));
  for (const job of status.jobs) {
    await livePart(job.name, job.active_run);
  }
  await part("gpus", status.gpus, () => status.gpus.length > 0 && card("GPUs", null, table(status.gpus, [
    ["GPU", (gpu) => gpu.name],
    ["Busy", (gpu) => format.percent(gpu.utilization), "number"],
    ["Memory", (gpu) => format.percent(gpu.memory_used / gpu.memory_total), "number"],
    ["°C", (gpu) => format.count(gpu.temperature), "number"],
    ["Watts", (gpu) => format.count(gpu.power), "number"],
  ])));
  await historyPart(await get("runs"));
}

async function jobPage(status, name) {
  const job = await get("jobs", name);
  await part("job", job, () => jobCard(job, status.now, el("h1", name)));
  await livePart(name, job.active_run);
  const { publication, model } = job.publication || {};
  const runs = await get("runs", new URLSearchParams({ job: name }));
  await part("risk", [publication], () => publishedRiskCards(job));
  await part("tested", [model], () => testedRiskCards(job));
  await part("forecast", [publication], () => forecastCard(job));
  const curves = runs.map((run) => [run.id, run.state, run.progress && run.progress.validations]);
  await part("experiments", [model, curves], () => experimentsCard(job, runs));
  await historyPart(runs);
}

async function runPage(status, id) {
  const run = await get("runs", id);
  await part("run", [run.state, run.message], () => el("section.card",
    el("div.head", el("h2", `Run ${run.id} of `, jobLink(run.job)), badge(run.state)),
    run.message && el(run.state === "failed" ? "p.fault" : "p.soft", run.message)));
  await livePart(run.job, run.progress && run);
  await part("report", run.state, async () => run.state === "succeeded" && reportView(await get("runs", id, "report")));
}

let drawn = null;

async function refresh() {
  const { hash } = location; // read once, as the reader may move on while the reply is awaited
  const [, kind, name] = hash.split("/").map(decodeURIComponent);
  const status = await get("status");
  const layout = JSON.stringify([hash, status.jobs.map((job) => job.name)]);
  if (drawn !== layout) {
    drawn = layout;
    parts.clear();
    choices.clear();
    page.replaceChildren();
    document.getElementById("trail").textContent = name ? `${kind} / ${name}` : "";
    document.title = name ? `${kind === "runs" ? "Run " : ""}${name} · tftd` : "tftd";
  }
  document.getElementById("link").textContent = `version ${status.version}`;
  tickClocks(status.now);
  try {
    await ({ jobs: jobPage, runs: runPage, scores: scoresPage }[kind] || overview)(status, name);
    await part("refusal", null, () => null);
  } catch (error) {
    if (!(error instanceof Refusal)) {
      throw error;
    }
    await part("refusal", error.message, () => el("section.card", empty(error.message)));
  }
}

let queue = Promise.resolve();

function refreshInTurn() {
  const offline = document.getElementById("offline");
  queue = queue.then(refresh).then(() => true, () => false).then((hidden) => Object.assign(offline, { hidden }));
  return queue;
}

function poll() {
  refreshInTurn().then(() => setTimeout(poll, POLL_MILLISECONDS));
}

window.addEventListener("hashchange", () => refreshInTurn().then(() => page.focus({ preventScroll: true })));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  drawn = null;
  refreshInTurn();
});
poll();
