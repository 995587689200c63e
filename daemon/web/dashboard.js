// The daemon's pages. Each part is drawn again only when what it shows has changed, so that polling
// takes neither the focus nor the scroll position from the reader.
/* global el, card, figures, badge, table, bar, empty, picker, format, fanChart, lossChart, reportView, verdictTone */
/* global riskTable, exceptionChart, zonesCard */
"use strict";

const POLL_MILLISECONDS = 1000;
const page = document.getElementById("page");
const parts = new Map();
const chosenSymbols = new Map();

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

/** Fills the page's part called `name` with what `draw` returns, unless `key` is as it was. */
async function part(name, key, draw) {
  if (!parts.has(name)) {
    parts.set(name, { box: page.appendChild(el("div.stack")) });
  }
  const own = parts.get(name);
  if (own.key !== JSON.stringify(key)) {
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

function jobCard(job, now, title) {
  const run = job.active_run || job.last_run;
  const { model, publication } = job;
  const marks = [job.check.ok ? "ok" : "needs_a_look", job.pinned && "pinned", job.baseline && "baseline", job.error ? "broken" : run ? run.state : "new"];
  return el("section.card",
    el("div.head",
      el("div", title, model
        ? el(`p${verdictTone(model.outcome)}`, model.verdict)
        : el("p.soft", "No model yet. ", ...job.error
          ? ["Mend the job's file, then run ", el("code", "tftctl reload")]
          : ["Train one with ", el("code", `tftctl start ${job.name}`)])),
      el("div.head", marks.filter(Boolean).map(badge))),
    job.check.reasons.map(({ text }) => el("p.fault", text[0].toUpperCase() + text.slice(1))),
    figures([
      ["Newest bar", publication ? publication.newest : "–"],
      ["Published", publication ? clock(secondsOf(publication.published_at), now) : "never"],
      ["Next run", job.next_run_at ? clock(job.next_run_at, now) : "by hand"],
      publication && publication.outcomes > 0
        ? ["Live coverage", el("a", { href: `#/scores/${encodeURIComponent(job.name)}` }, format.percent(publication.coverage))]
        : ["Test coverage", format.percent(model && model.coverage)],
    ]));
}

async function livePart(job, active) {
  const run = active && await get("runs", active.id);
  const progress = run && run.progress;
  await part(`live ${job}`, progress, () => progress && el("section.card",
    el("div.head", el("h2", jobLink(run.job), " · ", runLink(run.id)), el("span.soft", [progress.activity, progress.device].filter(Boolean).join(" on "))),
    bar(progress.step / progress.total_steps, "Progress"),
    figures([
      ["Step", `${format.count(progress.step)} / ${format.count(progress.total_steps)}`],
      ["Epoch", format.ratio(progress.epoch)],
      ["Windows a second", format.count(progress.windows_per_second)],
      ["Time left", format.span(progress.seconds_left)],
      ["Validation skill", format.skill(progress.validation_loss ? 1 - progress.validation_loss / progress.baseline_loss : null)],
      "gpu_utilization" in progress && ["GPU busy", format.percent(progress.gpu_utilization)],
    ]),
    run.curve.length > 1 && lossChart(run.curve, progress.baseline_loss)));
}

function historyCard(runs) {
  return card("Runs", null, runs.length ? table(runs.slice(0, 100), [
    ["Run", (run) => runLink(run.id)],
    ["Job", (run) => jobLink(run.job)],
    ["State", (run) => badge(run.state)],
    ["Queued", (run) => when(run.queued_at)],
    ["Took", (run) => format.span(run.started_at && run.ended_at ? run.ended_at - run.started_at : null), "number"],
    ["Outcome", (run) => run.message || "", "prose"],
  ]) : empty("Nothing has run yet."));
}

const historyPart = (runs) => part("history", runs.map((run) => [run.id, run.state]), () => historyCard(runs));

function symbolView(rows, history) {
  const quantiles = [...new Set(rows.map((row) => row.quantile))];
  const steps = rows.filter((row) => row.quantile === quantiles[0]);
  const valuesOf = (quantile) => rows.filter((row) => row.quantile === quantile).map((row) => row.value);
  const shown = history.slice(-Math.max(8 * steps.length, 30));
  const lead = shown.map((point, i) => (i === shown.length - 1 ? point.value : null));
  const times = [...shown, ...steps].map((point) => point.time);
  return [
    fanChart(times, shown.map((point) => point.value), quantiles, quantiles.map((q) => [...lead, ...valuesOf(q)])),
    table(steps, [
      ["Step", (row) => row.step],
      ["Time", (row) => row.time],
      ...quantiles.map((q) => [format.quantile(q), (row) => format.figure(valuesOf(q)[row.step - 1]), "number"]),
      ["Status", (row) => badge(row.status)],
    ]),
  ];
}

async function forecastCard(job) {
  if (!job.publication) {
    return card("Forecast", null, empty("Forecasts appear here once a run has succeeded."));
  }
  const rows = await get("jobs", job.name, "forecast");
  const box = el("div.stack");
  const select = picker("Symbol", [...new Set(rows.map((row) => row.symbol))], chosenSymbols.get(job.name), async (symbol) => {
    chosenSymbols.set(job.name, symbol);
    const history = await get("jobs", job.name, "history", new URLSearchParams({ symbol })).catch(() => []);
    if (chosenSymbols.get(job.name) === symbol) {
      box.replaceChildren(...symbolView(rows.filter((row) => row.symbol === symbol), history));
    }
  });
  return card("Forecast", [`From the model of run ${job.publication.model}`, select], box);
}

async function riskPart(job) {
  const rows = job.publication ? await get("jobs", job.name, "risk") : [];
  if (!rows.length) {
    return null;
  }
  const { step } = rows[0];
  const level = rows.reduce((highest, row) => Math.max(highest, row.level), 0);
  const box = el("div");
  const select = picker("Symbol", [...new Set(rows.map((row) => row.symbol))], null, async (symbol) => {
    const outcomes = await get("jobs", job.name, "exceptions", new URLSearchParams({ symbol })).catch(() => []);
    const points = outcomes.filter((row) => row.step === step && row.level === level).map((row) => [row.origin, row.loss, row.var]);
    box.replaceChildren(points.length ? exceptionChart(points.slice(-250)) : empty("No published VaR has an outcome yet."));
  });
  const report = await get("runs", job.publication.model, "report").catch(() => ({}));
  return [
    riskTable(rows, "As published"),
    card("Returns against published VaR", [format.quantile(level), select], box),
    report.risk && zonesCard(report, `Exceptions on the test dates of run ${job.publication.model}`),
  ];
}

async function scoresCard(name, by) {
  const rows = await get("jobs", name, "scores", new URLSearchParams({ by }));
  return card(`By ${by}`, null, rows.length ? table(rows, [
    [by[0].toUpperCase() + by.slice(1), (row) => row[by], null, by],
    ["Outcomes", (row) => format.count(row.outcomes), "number", "outcomes"],
    ["Loss", (row) => format.figure(row.loss), "number", "loss"],
    ["Baseline's", (row) => format.figure(row.baseline_loss), "number", "baseline_loss"],
    ["Skill", (row) => format.skill(row.skill), "number", "skill"],
    ["Coverage", (row) => format.percent(row.coverage), "number", "coverage"],
    ["Baseline's", (row) => format.percent(row.baseline_coverage), "number", "baseline_coverage"],
    ["VaR exceptions", (row) => format.count(row.exceptions), "number", "exceptions"],
  ]) : empty("No published forecast has an outcome yet."));
}

async function scoresPage(status, name) {
  const { publication } = await get("jobs", name);
  await part("scores", publication, async () => [
    el("h1", "Live scores of ", jobLink(name)),
    ...await Promise.all(["month", "step", "symbol"].map((by) => scoresCard(name, by))),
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
  await part("risk", job.publication && job.publication.publication, () => riskPart(job));
  await part("forecast", job.publication && job.publication.publication, () => forecastCard(job));
  await historyPart(await get("runs", new URLSearchParams({ job: name })));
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
