// The cards of a job's page: what it has published, how that has done, and its experiments.
/* global el, card, badge, table, empty, picker, format, distinct, fanChart, curvesChart, get, runLink */
/* global caseName, byConcern, riskTable, bookTable, contributionsChart, exceptionChart, zonesCard */
/* exported forecastCard, publishedRiskCards, testedRiskCards, experimentsCard, scoresCard, changesOf */
"use strict";

const MOST_CURVES = 8;

/** Fills the box with what `draw` returns for the choice, unless a later choice has overtaken it. */
function pickerFor(box, label, names, draw) {
  let latest = null;
  return picker(label, names, async (name) => {
    latest = name;
    const nodes = await draw(name).catch(() => []);
    if (latest === name) {
      box.replaceChildren(...nodes);
    }
  });
}

function symbolView(rows, history) {
  const quantiles = distinct(rows, "quantile");
  const steps = rows.filter((row) => row.quantile === quantiles[0]);
  const valuesOf = (quantile) => rows.filter((row) => row.quantile === quantile).map((row) => row.value);
  const shown = history.slice(-Math.max(8 * steps.length, 30));
  const lead = shown.map((point, i) => (i === shown.length - 1 ? point.value : null));
  const times = [...shown, ...steps].map((point) => point.time);
  return [
    fanChart(times, shown.map((point) => point.value), quantiles, quantiles.map((q) => [...lead, ...valuesOf(q)])),
    table(steps, [
      ["Step", (row) => row.step],
      ["Time", (row) => format.time(row.time)],
      ...quantiles.map((q) => [format.quantile(q), (row) => format.figure(valuesOf(q)[row.step - 1]), "number"]),
      ["Status", (row) => badge(row.status)],
    ]),
  ];
}

/** A picker in a card that is built before it is shown, so that a new publication does not blink. */
async function filledCard(title, note, label, names, draw, kind = "div.stack") {
  const box = el(kind);
  let first = null;
  const select = pickerFor(box, label, names, (name) => {
    const drawn = draw(name);
    first = first || drawn.catch(() => null);
    return drawn;
  });
  await first;
  return card(title, [note, select], box);
}

async function forecastCard(job) {
  if (!job.publication) {
    return card("Forecast", null, empty("Forecasts appear here once a run has succeeded."));
  }
  const rows = await get("jobs", job.name, "forecast");
  const symbols = distinct(rows, "symbol").sort((a, b) => job.baskets.includes(b) - job.baskets.includes(a));
  return filledCard("Forecast", `From the model of run ${job.publication.model}`, "Symbol", symbols, async (symbol) => {
    const history = await get("jobs", job.name, "history", new URLSearchParams({ symbol }));
    return symbolView(rows.filter((row) => row.symbol === symbol), history);
  });
}

const isCounted = (job) => (row) => row.step === job.publication.var_step && row.level === job.publication.var_level;

async function outcomesChart(job, subject) {
  const outcomes = await get("jobs", job.name, "exceptions", new URLSearchParams({ ...subject, last: 250 }));
  const points = outcomes.filter(isCounted(job)).map((row) => [row.origin, row.loss, row.var]);
  return points.length ? exceptionChart(points, "book" in subject) : empty("No published VaR has an outcome yet.");
}

async function publishedBookCards(job) {
  const rows = job.publication.books.length ? (await get("jobs", job.name, "book")).filter(isCounted(job)) : [];
  const books = rows.filter((row) => row.symbol === null).map((own) => {
    const contributions = rows.filter((row) => row.book === own.book && row !== own);
    const gross = contributions.reduce((sum, row) => sum + Math.abs(row.value), 0);
    return { ...own, contributions, gross, holdings: contributions.length };
  }).sort((a, b) => b.var - a.var);
  if (!books.length) {
    return [];
  }
  const draw = async (book) => [await outcomesChart(job, { book }), contributionsChart(books.find((own) => own.book === book).contributions)];
  return [
    bookTable(books, "As published"),
    await filledCard("Profit and loss against published VaR", caseName(books[0]), "Book", distinct(books, "book"), draw, "div.columns"),
  ];
}

async function publishedRiskCards(job) {
  if (!job.publication || !job.publication.var_level) {
    return null;
  }
  const rows = await get("jobs", job.name, "risk");
  const symbols = byConcern(rows.filter(isCounted(job)), job.baskets).map((row) => row.symbol);
  const draw = async (symbol) => [await outcomesChart(job, { symbol })];
  return [
    ...await publishedBookCards(job),
    riskTable(rows, job.baskets, "As published"),
    await filledCard("Returns against published VaR", caseName(rows.find(isCounted(job))), "Symbol", symbols, draw),
  ];
}

async function testedRiskCards(job) {
  if (!job.publication || !job.publication.var_level) {
    return null;
  }
  const report = await get("runs", job.publication.model, "report").catch(() => ({}));
  return ["book", "symbol"].map((key) => zonesCard(report, key, `On the test dates of run ${job.publication.model}`));
}

function changesOf(run) {
  return Object.entries(run.changes).map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`).join(" ");
}

/** The latest experiments that have trained, beside the run whose model is served. */
async function experimentsCard(job, runs) {
  const experiments = runs.filter((run) => !run.publish);
  if (!experiments.length) {
    return null;
  }
  const served = runs.filter((run) => job.model && run.id === job.model.run && run.publish);
  const drawn = [...served, ...experiments.filter((run) => run.started_at)].slice(0, MOST_CURVES);
  const curves = (await Promise.all(drawn.map((run) => get("runs", run.id)))).map((run) => ({
    label: `Run ${run.id}`,
    points: run.curve,
    baselineLoss: (run.progress || (run.summary && run.summary.training) || {}).baseline_loss,
  }));
  return card("Experiments", "Validation loss, as a share of the baseline's", curvesChart(curves.filter((curve) => curve.points.length)),
    table([...served, ...experiments], [
      ["Run", (run) => runLink(run.id), null, "id"],
      ["State", (run) => badge(run.publish ? "served" : run.state)],
      ["Changed", changesOf, "prose"],
      ["Validation loss", (run) => format.figure(run.validation_loss), "number", "validation_loss"],
      ["Skill", (run) => format.skill(run.validation_skill), "number", "validation_skill"],
    ]));
}

async function scoresCard(name, by) {
  const rows = await get("jobs", name, "scores", new URLSearchParams({ by }));
  const ifAny = (key, ...columns) => (rows.some((row) => Number.isFinite(row[key])) ? columns : []);
  return card(`By ${by}`, null, rows.length ? table(rows, [
    [by[0].toUpperCase() + by.slice(1), (row) => row[by], null, by],
    ...ifAny("var_outcomes",
      ["VaR exceptions", (row) => format.count(row.exceptions), "number", "exceptions"],
      ["Of", (row) => format.count(row.var_outcomes), "number", "var_outcomes"]),
    ...ifAny("zone_exceptions",
      ["In the latest 250 days", (row) => row.zone && el(`span.zone.${row.zone}`, { title: row.zone }, row.zone_exceptions), "number", "zone_exceptions"]),
    ...ifAny("outcomes",
      ["Outcomes", (row) => format.count(row.outcomes), "number", "outcomes"],
      ["Loss", (row) => format.figure(row.loss), "number", "loss"],
      ["Baseline's", (row) => format.figure(row.baseline_loss), "number", "baseline_loss"],
      ["Skill", (row) => format.skill(row.skill), "number", "skill"],
      ["Coverage", (row) => format.percent(row.coverage), "number", "coverage"],
      ["Baseline's", (row) => format.percent(row.baseline_coverage), "number", "baseline_coverage"]),
  ]) : empty("No published forecast has an outcome yet."));
}
