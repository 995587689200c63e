// Value at risk and expected shortfall, of symbols and of books, for the report and the dashboard.
/* global el, card, figures, badge, table, picker, format, chart, line, colour, distinct */
/* exported caseName, byConcern, riskTable, bookTable, contributionsChart, exceptionChart, zonesCard, riskHeadline, riskCards */
"use strict";

const caseName = (row) => `${format.quantile(row.level)} over ${row.step} ${row.step === 1 ? "bar" : "bars"}`;
const byCase = (a, b) => a.step - b.step || b.level - a.level;
const total = (rows, get) => rows.reduce((sum, row) => sum + get(row), 0);
const zoneMark = (zone, text, title) => el(zone ? `span.zone.${zone}` : "span.zone", title && { title }, text);

/** A picker of the rows' levels and steps. It starts at the highest level and the first step. */
function casePicker(label, rows, choose) {
  const names = [...new Set([...rows].sort(byCase).map(caseName))];
  return picker(label, names, (name) => choose(rows.filter((row) => caseName(row) === name)));
}

/** Baskets first, then what is not ok, then the largest VaR. */
function byConcern(rows, baskets) {
  const rank = (row) => 2 * baskets.includes(row.symbol) + (row.status !== "ok");
  return [...rows].sort((a, b) => rank(b) - rank(a) || b.var - a.var);
}

function riskTable(rows, baskets, note) {
  const box = el("div");
  const select = casePicker("Level and step", rows, (own) => box.replaceChildren(table(byConcern(own, baskets), [
    ["Symbol", (row) => row.symbol, null, "symbol"],
    ["From", (row) => format.time(row.origin), null, "origin"],
    ["VaR", (row) => format.loss(row.var), "number", "var"],
    ["ES", (row) => format.loss(row.es), "number", "es"],
    ["Volatility", (row) => format.percent(row.volatility), "number", "volatility"],
    ["Change in VaR, points", (row) => format.change(row.change), "number", "change"],
    ["Status", (row) => badge(row.status), null, "status"],
  ])));
  return card("Risk", [note, select], box);
}

/** A row is a book's own, with its `contributions`. */
function bookTable(rows, note) {
  return card("Books", `${note}, in money, at ${caseName(rows[0])}`, table(rows, [
    ["Book", (row) => row.book, null, "book"],
    ["From", (row) => format.time(row.origin), null, "origin"],
    ["Holdings", (row) => format.count(row.holdings), "number", "holdings"],
    ["Net value", (row) => format.money(row.value), "number", "value"],
    ["Gross", (row) => format.money(row.gross), "number", "gross"],
    ["VaR", (row) => format.money(row.var), "number", "var"],
    ["ES", (row) => format.money(row.es), "number", "es"],
    ["Status", (row) => badge(row.status), null, "status"],
  ]));
}

function contributionsChart(contributions) {
  const largest = [...contributions].sort((a, b) => Math.abs(b.var) - Math.abs(a.var)).slice(0, 10);
  const backgroundColor = largest.map((row) => colour(row.var < 0 ? "good" : "accent"));
  const datasets = [{ label: "Part of the VaR", data: largest.map((row) => row.var), backgroundColor, maxBarThickness: 40 }];
  const scales = { x: { ticks: { autoSkip: false }, title: { display: true, text: "largest contributions to VaR" } }, ticks: { callback: format.money } };
  return chart("div.chart.tall", "Contributions to VaR", "bar", { labels: largest.map((row) => row.symbol), datasets }, scales);
}

/** A point is [origin, loss, VaR], as shares of the position or `inMoney`. */
function exceptionChart(points, inMoney) {
  const gain = (loss) => (inMoney ? -loss : -100 * loss);
  const name = inMoney ? "Profit" : "Return";
  const datasets = [
    line("Exception", points.map(([, loss, limit]) => (loss > limit ? gain(loss) : null)), "bad", { showLine: false, pointRadius: 4 }),
    line("VaR", points.map(([, , limit]) => gain(limit)), "accent", points.length === 1 ? { pointRadius: 3 } : {}),
    { type: "bar", label: name, data: points.map(([, loss]) => gain(loss)), backgroundColor: `${colour("soft")}99`, maxBarThickness: 12 },
  ];
  const ticks = { callback: inMoney ? format.money : (y) => `${Number(y.toPrecision(4))}%` };
  const labels = points.map(([time]) => format.time(time));
  return chart("div.chart.tall", `${name} against VaR`, "line", { labels, datasets }, { ticks });
}

/** One line for each symbol or book, the most troubled first. Only Basel's own case has zones. */
function zoneGrid(rows, key) {
  const lines = rows.filter((row) => !row.year).map((row) => ({ ...row, rate: row.exceptions / row.observations }));
  const years = new Map(rows.filter((row) => row.year).map((row) => [`${row.year} ${row[key]}`, row.exceptions]));
  lines.sort((a, b) => b.worst_exceptions - a.worst_exceptions || b.rate - a.rate);
  return table(lines, [
    [key === "book" ? "Book" : "Symbol", (row) => row[key], null, key],
    ...lines.some((row) => row.zone) ? [
      ["Latest 250 days", (row) => zoneMark(row.zone, format.count(row.zone_exceptions), row.zone), "number"],
      ["Worst 250", (row) => zoneMark(row.worst_zone, format.count(row.worst_exceptions), row.zone && `${row.worst_zone}, to ${row.worst_through}`), "number"],
    ] : [],
    ...distinct(rows, "year").filter(Boolean).sort().map((year) => [year, (row) => format.count(years.get(`${year} ${row[key]}`)), "number"]),
    ["Rate", (row) => format.loss(row.rate), "number", "rate"],
    ["Kupiec p", (row) => format.p(row.kupiec_p), "number"],
    ["Christoffersen p", (row) => format.p(row.christoffersen_p), "number"],
    ["ES Z", (row) => format.ratio(row.es_z), "number"],
  ]);
}

function recordOf(rows, example) {
  const own = rows.filter((row) => !row.year && caseName(row) === caseName(example));
  return {
    rate: total(own, (row) => row.exceptions) / total(own, (row) => row.observations),
    outcomes: total(own, (row) => row.observations),
    zoned: total(own, (row) => Boolean(row.zone)),
    count: (key, zone) => total(own, (row) => row[key] === zone),
  };
}

function rivalTable(models, example) {
  const rows = models.map(({ name, rows: own }) => ({ name, ...recordOf(own, example) }));
  return table(rows, [
    ["Model", (row) => row.name],
    ["Exceptions", (row) => format.loss(row.rate), "number"],
    ...rows[0].zoned ? [
      ...["green", "yellow", "red"].map((zone) => [`Now ${zone}`, (row) => row.count("zone", zone), "number"]),
      ["Ever red", (row) => row.count("worst_zone", "red"), "number"],
    ] : [],
  ]);
}

/** `key` is "symbol" or "book". */
function zonesCard(report, key, note) {
  const [own, rivals] = key === "book" ? ["books", report.book_rivals] : ["risk", report.risk_rivals];
  if (!report[own] || !report[own].length) {
    return null;
  }
  const box = el("div.stack");
  const models = [{ name: "This model", rows: report[own] }, ...rivals.map((rival) => ({ name: rival.name, rows: rival[own] }))];
  const select = casePicker(`Level and step of the ${key}s' exceptions`, report[own],
    (rows) => box.replaceChildren(rivalTable(models, rows[0]), zoneGrid(rows, key)));
  return card(`Exceptions and Basel zones, by ${key}`, [note, select], box);
}

/** What a risk job's report leads with: its books' VaR if it has any, and else its symbols'. */
function riskHeadline(report) {
  const ofBooks = Boolean(report.books && report.books.length);
  const [rows, rivals, key] = ofBooks ? [report.books, report.book_rivals, "books"] : [report.risk, report.risk_rivals, "risk"];
  const [example] = [...rows].sort(byCase);
  const record = recordOf(rows, example);
  const red = record.count("zone", "red");
  return {
    title: el(red ? "h1.bad" : "h1", `${ofBooks ? "The books'" : "The"} ${format.quantile(example.level)} VaR was exceeded by ${format.loss(record.rate)} of outcomes`),
    figures: figures([
      ["Expected", format.loss(1 - example.level)],
      ...rivals.map((rival) => [`With ${rival.name}`, format.loss(recordOf(rival[key], example).rate)]),
      [`Outcomes at step ${example.step}`, format.count(record.outcomes)],
      record.zoned > 0 && ["Basel zones now", ["green", "yellow", "red"].filter((zone) => record.count("zone", zone))
        .flatMap((zone) => [zoneMark(zone, `${record.count("zone", zone)} ${zone}`), " "])],
    ]),
  };
}

function bookCards(report) {
  const rows = [...report.book_latest || []].sort((a, b) => b.var - a.var);
  if (!rows.length) {
    return report.book_error ? [card("Books", null, el("p.fault", `The positions cannot be used: ${report.book_error}`))] : [];
  }
  const box = el("div.columns");
  const select = picker("Book", rows.map((row) => row.book), (book) => box.replaceChildren(
    exceptionChart(report.book_charts[book] || [], true), contributionsChart(rows.find((row) => row.book === book).contributions)));
  return [
    bookTable(rows, "From the last bar"),
    card("Profit and loss against VaR", [caseName(rows[0]), select], box),
    zonesCard(report, "book", "Each day on that day's holdings"),
  ];
}

function riskCards(report) {
  const baskets = Object.keys(report.job.data.baskets || {});
  const symbols = byConcern(report.risk_latest, baskets).map((row) => row.symbol).filter((symbol) => report.risk_charts[symbol]);
  const box = el("div");
  const select = symbols.length > 0 && picker("Symbol", symbols, (symbol) => box.replaceChildren(exceptionChart(report.risk_charts[symbol])));
  return [
    ...bookCards(report),
    riskTable(report.risk_latest, baskets, "From each symbol's last bar"),
    card("Returns against VaR", [caseName(report.risk_latest[0]), select], box),
    zonesCard(report, "symbol", "The most troubled first"),
  ];
}
