// The pieces that the dashboard and the report are built from. Data only ever becomes text nodes.
/* global Chart */
/* exported el, card, figures, badge, table, bar, empty, picker, format, chart, line, colour, fanChart, lossChart, barChart */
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

const format = {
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
    good: ["succeeded", "ok"],
    busy: ["running", "queued"],
    warn: ["stopped", "stale", "suspect", "baseline", "new_symbol", "in_sample", "irregular", "short_history", "pinned"],
    bad: ["failed", "unavailable", "broken", "needs_a_look"],
  };
  const tone = Object.keys(tones).find((name) => tones[name].includes(state));
  return el(tone ? `span.badge.${tone}` : "span.badge", state.replaceAll("_", " "));
}

/** A column is [heading, cell(row), class, key]. The reader can sort by one that has a key of the rows. */
function table(rows, columns) {
  const cell = (tag, kind, content) => el(kind ? `${tag}.${kind}` : tag, content);
  const lines = new Map(rows.map((row) => [row, el("tr", columns.map(([, get, kind]) => cell("td", kind, get(row))))]));
  const body = el("tbody", [...lines.values()]);
  const heads = columns.map(([name, , kind, key]) => cell("th", kind, key ? el("button", name) : name));
  columns.forEach(([, , kind, key], i) => key && heads[i].firstChild.addEventListener("click", () => {
    const before = heads[i].getAttribute("aria-sort");
    const sign = (before ? before === "ascending" : kind === "number") ? -1 : 1;
    const order = (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b));
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[i].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    body.replaceChildren(...[...rows].sort((a, b) => order(a[key], b[key])).map((row) => lines.get(row)));
  }));
  return el("div.scroll", { tabindex: 0 }, el("table", el("thead", el("tr", heads)), body));
}

function bar(share, label) {
  return el("progress", { "aria-label": label }, Number.isFinite(share) && { value: share });
}

function empty(...words) {
  return el("p.empty", ...words);
}

/** Calls `choose` at once, and whenever the choice changes. */
function picker(label, names, first, choose) {
  const select = el("select", { "aria-label": label }, names.map((name) => el("option", { value: name }, name)));
  select.value = names.includes(first) ? first : names[0];
  select.addEventListener("change", () => choose(select.value));
  choose(select.value);
  return select;
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function chart(kind, label, type, data, scales) {
  Object.values(Chart.instances).filter((old) => old.shown && !old.canvas.isConnected).forEach((old) => old.destroy());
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
    interaction: { mode: "index", intersect: false },
    elements: { point: { radius: 0 }, line: { borderWidth: 1.75 } },
    plugins: { legend },
    scales: { x, y: { grid: { drawBorder: false }, ticks: { maxTicksLimit: 6, ...scales.ticks } } },
  };
  const drawn = new Chart(canvas, { type, data, options });
  setTimeout(() => Object.assign(drawn, { shown: true }));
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
  return chart("div.chart.tall", "Forecast quantiles and what happened", "line", { labels: times, datasets }, { ticks });
}

/** The two losses are in different units, so each is drawn against its own yardstick. */
function lossChart(history, baselineLoss) {
  const trained = history.filter((point) => point.loss);
  const datasets = [
    line("Validation ÷ baseline", history.map((p) => p.validation_loss / baselineLoss), "accent", { pointRadius: 2 }),
    line("Training ÷ its first", history.map((p) => (p.loss ? p.loss / trained[0].loss : null)), "soft", { borderDash: [4, 3] }),
  ];
  const x = { title: { display: true, text: "step" } };
  return chart("div.chart", "Loss by step", "line", { labels: history.map((p) => p.step), datasets }, { x });
}

function barChart(label, names, shares, axis) {
  const backgroundColor = shares.map((share) => colour(share < 0 ? "bad" : "accent"));
  const datasets = [{ label: `${label}, %`, data: shares.map((share) => 100 * share), backgroundColor, maxBarThickness: 40 }];
  const each = axis === "symbol" && names.length <= 40 && { ticks: { autoSkip: false, maxRotation: 90 } };
  const scales = { x: { title: { display: true, text: axis }, ...each }, ticks: { callback: (y) => `${Number(y.toPrecision(4))}%` } };
  return chart("div.chart", label, "bar", { labels: names, datasets }, scales);
}
