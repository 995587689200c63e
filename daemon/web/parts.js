// The pieces that the dashboard and the report are built from. Data only ever becomes text nodes.
/* global Chart */
/* exported el, card, figures, badge, table, bar, empty, picker, format, chart, line, colour, distinct, choices, showTimesIn, fanChart, lossChart, curvesChart, barChart */
"use strict";

/** `name` is a tag and its classes, as in "p.soft". */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat()) {
    if (child && child.constructor === Object) {
      Object.entries(child).forEach(([key, value]) => node.setAttribute(key, value));
    } else if (child || child === 0) {
      node.append(child);
    }
  }
  return node;
}

const orDash = (show) => (x) => (x === null || x === undefined || Number.isNaN(x) ? "–" : show(x));

const distinct = (rows, key) => [...new Set(rows.map((row) => row[key]))];

/** What the reader has chosen, by a picker's label or a table's headings. It outlasts a redrawing. */
const choices = new Map();
let clockFace = null;

/** Times come in UTC, and are shown in the market's zone. */
function showTimesIn(timeZone) {
  const parts = { year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit" };
  try {
    clockFace = new Intl.DateTimeFormat("sv", { ...parts, timeZone: timeZone || "UTC" });
  } catch (unknown) {
    clockFace = new Intl.DateTimeFormat("sv", { ...parts, timeZone: "UTC" });
  }
}

const format = {
  time: orDash((text) => {
    const seconds = text.endsWith(":00") ? "" : text.slice(-3);
    return text.length > 10 ? clockFace.format(new Date(`${text.replace(" ", "T")}Z`)) + seconds : text;
  }),
  zonedTime: orDash((text) => (text.length > 10 ? `${format.time(text)} ${clockFace.resolvedOptions().timeZone}` : text)),
  money: orDash((x) => x.toLocaleString("en", { maximumFractionDigits: Math.abs(x) < 1000 ? 2 : 0 })),
  count: orDash((x) => Math.round(x).toLocaleString("en")),
  figure: orDash((x) => (Math.abs(x) >= 1e6 ? x.toFixed(0) : x.toPrecision(5))),
  percent: orDash((x) => `${(100 * x).toFixed(1)}%`),
  skill: orDash((x) => `${x < 0 ? "−" : "+"}${Math.abs(100 * x).toFixed(1)}%`),
  loss: orDash((x) => `${(100 * x).toFixed(2)}%`),
  change: orDash((x) => `${x < 0 ? "−" : "+"}${Math.abs(100 * x).toFixed(2)}`),
  p: orDash((x) => (x < 0.001 ? "< 0.001" : x.toFixed(3))),
  ratio: orDash((x) => x.toFixed(2)),
  quantile: (q) => `${Number((100 * q).toPrecision(6))}%`,
  span: orDash((seconds) => {
    const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([s]) => seconds >= 2 * s) || [1, "s"];
    return `${Math.round(seconds / size)} ${unit}`;
  }),
};

function card(title, note, ...body) {
  const [words, control] = Array.isArray(note) ? note : [note];
  const heading = el("div", el("h2", title), words && el("p.soft", words));
  return el("section.card", el("div.head", heading, control), ...body);
}

function figures(pairs) {
  return el("dl.figures", pairs.filter(Boolean).map(([name, value]) => el("div", el("dt", name), el("dd", value))));
}

function badge(state) {
  const tones = {
    good: ["succeeded", "ok", "served"],
    busy: ["running", "queued"],
    warn: ["stopped", "stale", "suspect", "baseline", "new_symbol", "in_sample", "irregular", "short_history", "retrain", "pinned"],
    bad: ["failed", "unavailable", "broken", "needs_a_look"],
  };
  const tone = Object.keys(tones).find((name) => tones[name].includes(state));
  return el(tone ? `span.badge.${tone}` : "span.badge", state.replaceAll("_", " "));
}

const ROWS_AT_FIRST = 12;

/** A column is [heading, cell(row), class, key]. The reader can sort by one that has a key of the rows. */
function table(rows, columns) {
  const cell = (tag, kind, content) => el(kind ? `${tag}.${kind}` : tag, content);
  const heads = columns.map(([name, , kind, key]) => cell("th", kind, key ? el("button", name) : name));
  const body = el("tbody");
  const more = el("button.more", `Show all ${format.count(rows.length)}`);
  const name = columns.map(([heading]) => heading).join();
  const view = choices.get(name) || { sign: 0, column: 0, isWhole: rows.length <= ROWS_AT_FIRST + 3 };
  const draw = () => {
    const key = columns[view.column][3];
    const order = (a, b) => (a === null) - (b === null) || view.sign * ((a > b) - (a < b));
    const sorted = view.sign ? [...rows].sort((a, b) => order(a[key], b[key])) : rows;
    const shown = view.isWhole ? sorted : sorted.slice(0, ROWS_AT_FIRST);
    body.replaceChildren(...shown.map((row) => el("tr", columns.map(([, get, kind]) => cell("td", kind, get(row))))));
    more.hidden = shown.length === rows.length;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    if (view.sign) {
      heads[view.column].setAttribute("aria-sort", view.sign < 0 ? "descending" : "ascending");
    }
  };
  const change = (changes) => {
    choices.set(name, Object.assign(view, changes));
    draw();
  };
  columns.forEach(([, , kind, key], column) => key && heads[column].firstChild.addEventListener("click", () => {
    const first = kind === "number" ? -1 : 1;
    change({ column, sign: view.sign && view.column === column ? -view.sign : first });
  }));
  more.addEventListener("click", () => change({ isWhole: true }));
  draw();
  return el("div", el("div.scroll", { tabindex: 0 }, el("table", el("thead", el("tr", heads)), body)), more);
}

function bar(share, label) {
  return el("progress", { "aria-label": label }, Number.isFinite(share) && { value: share });
}

function empty(...words) {
  return el("p.empty", ...words);
}

/** Calls `choose` at once, and whenever the choice changes. */
function picker(label, names, choose) {
  const select = el("select", { "aria-label": label }, names.map((name) => el("option", { value: name }, name)));
  select.value = names.includes(choices.get(label)) ? choices.get(label) : names[0];
  select.addEventListener("change", () => {
    choices.set(label, select.value);
    choose(select.value);
  });
  choose(select.value);
  return select;
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const PATIENCE_MILLISECONDS = 60000;

/** A chart that has never been on the page may be waiting for the rest of its part. */
function discardOldCharts() {
  for (const old of Object.values(Chart.instances)) {
    if (old.canvas.isConnected) {
      old.wasShown = true;
    } else if (old.wasShown || performance.now() - old.madeAt > PATIENCE_MILLISECONDS) {
      old.destroy();
    }
  }
}

function chart(kind, label, type, data, scales) {
  discardOldCharts();
  Object.assign(Chart.defaults, { color: colour("soft"), borderColor: colour("line"), animation: false });
  Chart.defaults.font.family = getComputedStyle(document.documentElement).fontFamily;
  const canvas = el("canvas", { role: "img", "aria-label": label });
  const box = el(kind, canvas);
  const named = data.datasets.filter((set) => !set.unlisted);
  const legend = {
    display: named.length > 1,
    align: "end",
    labels: { boxWidth: 14, boxHeight: 4, filter: (item) => !data.datasets[item.datasetIndex].unlisted },
  };
  const x = { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 }, ...scales.x };
  const options = {
    maintainAspectRatio: false,
    interaction: { mode: scales.mode || "index", intersect: false },
    elements: { point: { radius: 0 }, line: { borderWidth: 1.75 } },
    plugins: { legend },
    scales: { x, y: { grid: { drawBorder: false }, ticks: { maxTicksLimit: 6, ...scales.ticks } }, ...scales.more },
  };
  Object.assign(new Chart(canvas, { type, data, options }), { madeAt: performance.now() });
  return box;
}

const line = (label, data, name, more) => ({ label, data, borderColor: colour(name), backgroundColor: colour(name), ...more });

/** `bands` has the values of each quantile in turn. Two whose levels add up to one make a band. */
function fanChart(times, happened, quantiles, bands) {
  const sets = bands.map((values, i) => {
    const partner = quantiles.findIndex((other) => Math.abs(other + quantiles[i] - 1) < 1e-9);
    const name = format.quantile(quantiles[i]);
    if (partner === i) {
      return line(`${name} forecast`, values, "accent");
    }
    if (partner < 0) {
      return line(name, values, "warn", { borderWidth: 1, borderDash: [2 + 2 * i, 3] });
    }
    const backgroundColor = `${colour("accent")}33`;
    const label = i < partner ? `${name} to ${format.quantile(quantiles[partner])}` : name;
    return { label, data: values, borderWidth: 0, backgroundColor, fill: i < partner && partner + 1, unlisted: i > partner };
  });
  const datasets = [line("What happened", happened, "ink"), ...sets];
  const ticks = { callback: (y) => Number(y.toPrecision(6)) };
  return chart("div.chart.tall", "Forecast quantiles and what happened", "line", { labels: times.map(format.time), datasets }, { ticks });
}

const STEP_AXIS = { type: "linear", bounds: "data", title: { display: true, text: "step" } };
const SHARE_TICKS = { callback: (y) => `${Number((100 * y).toFixed(3))}%` };
const validationCurve = (points, baselineLoss) => points.map((p) => ({ x: p.step, y: p.validation_loss / baselineLoss }));

/** The two losses are in different units and move by different amounts, so each has its own axis. */
function lossChart(history, baselineLoss) {
  const trained = history.filter((point) => point.loss).map((p) => ({ x: p.step, y: p.loss }));
  const datasets = [
    line("Validation, of the baseline's", validationCurve(history, baselineLoss), "accent", { pointRadius: 2 }),
    line("Training (right)", trained, "soft", { borderDash: [4, 3], borderWidth: 1, yAxisID: "training" }),
  ];
  const training = { position: "right", grid: { display: false, drawBorder: false }, ticks: { maxTicksLimit: 6 } };
  return chart("div.chart", "Loss by step", "line", { datasets }, { x: STEP_AXIS, ticks: SHARE_TICKS, more: { training }, mode: "nearest" });
}

/** A curve has a label, points and a baselineLoss. Okabe and Ito's colours suit most eyes. */
function curvesChart(curves) {
  const colours = [colour("ink"), "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", colour("soft")];
  const datasets = curves.map(({ label, points, baselineLoss }, i) => (
    { label, data: validationCurve(points, baselineLoss), borderColor: colours[i], backgroundColor: colours[i], pointRadius: 2 }));
  return chart("div.chart", "Validation loss of each run", "line", { datasets }, { x: STEP_AXIS, ticks: SHARE_TICKS, mode: "nearest" });
}

function barChart(label, names, shares, axis) {
  const backgroundColor = shares.map((share) => colour(share < 0 ? "bad" : "accent"));
  const datasets = [{ label: `${label}, %`, data: shares.map((share) => 100 * share), backgroundColor, maxBarThickness: 40 }];
  const each = axis === "symbol" && names.length <= 40 && { ticks: { autoSkip: false, maxRotation: 90 } };
  const scales = { x: { title: { display: true, text: axis }, ...each }, ticks: { callback: (y) => `${Number(y.toPrecision(4))}%` } };
  return chart("div.chart", label, "bar", { labels: names, datasets }, scales);
}
