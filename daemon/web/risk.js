// Value at risk and expected shortfall, for the report and the dashboard.
/* global el, card, badge, table, picker, format, chart, line, colour */
/* exported riskTable, exceptionChart, zonesCard, riskCards */
"use strict";

const distinct = (rows, key) => [...new Set(rows.map((row) => row[key]))];
const caseName = (row) => `${format.quantile(row.level)} over ${row.step} ${row.step === 1 ? "bar" : "bars"}`;

/** A picker of the rows' levels and steps. It starts at the highest level and the first step. */
function casePicker(rows, choose) {
  const ordered = [...rows].sort((a, b) => a.step - b.step || b.level - a.level);
  return picker("Level and step", [...new Set(ordered.map(caseName))], null, (name) => choose(rows.filter((row) => caseName(row) === name)));
}

function riskTable(rows, note) {
  const box = el("div");
  const select = casePicker(rows, (own) => box.replaceChildren(table(own, [
    ["Symbol", (row) => row.symbol, null, "symbol"],
    ["From", (row) => row.origin, null, "origin"],
    ["VaR", (row) => format.loss(row.var), "number", "var"],
    ["ES", (row) => format.loss(row.es), "number", "es"],
    ["Volatility", (row) => format.percent(row.volatility), "number", "volatility"],
    ["Change in VaR, points", (row) => format.change(row.change), "number", "change"],
    ["Status", (row) => badge(row.status), null, "status"],
  ])));
  return card("Risk", [note, select], box);
}

/** A point is [origin, loss, VaR]. */
function exceptionChart(points) {
  const returns = points.map(([, loss]) => -100 * loss);
  const exceptions = points.map(([, loss, limit]) => (loss > limit ? -100 * loss : null));
  const datasets = [
    line("Exception", exceptions, "bad", { showLine: false, pointRadius: 4 }),
    line("VaR", points.map(([, , limit]) => -100 * limit), "accent", points.length === 1 ? { pointRadius: 3 } : {}),
    { type: "bar", label: "Return", data: returns, backgroundColor: `${colour("soft")}99`, maxBarThickness: 12 },
  ];
  const ticks = { callback: (y) => `${Number(y.toPrecision(4))}%` };
  return chart("div.chart.tall", "Returns against VaR", "line", { labels: points.map(([time]) => time), datasets }, { ticks });
}

/** A symbol's zones by year, with the most troubled symbols first. */
function zoneGrid(rows) {
  const bySymbol = new Map(distinct(rows, "symbol").map((symbol) => [symbol, { symbol, trouble: 0 }]));
  for (const row of rows) {
    const own = bySymbol.get(row.symbol);
    own[row.year || "all"] = row;
    own.trouble += { red: 100, yellow: 1, green: 0 }[row.zone];
  }
  const zone = (row) => row && el(`span.zone.${row.zone}`,
    { title: `${row.zone}: ${row.exceptions} in ${row.observations}` }, row.exceptions);
  return table([...bySymbol.values()].sort((a, b) => b.trouble - a.trouble), [
    ["Symbol", (own) => own.symbol, null, "symbol"],
    ...distinct(rows, "year").filter(Boolean).sort().map((year) => [year, (own) => zone(own[year]), "number"]),
    ["All", (own) => zone(own.all), "number"],
    ["Kupiec p", (own) => format.p(own.all.kupiec_p), "number"],
    ["Christoffersen p", (own) => format.p(own.all.christoffersen_p), "number"],
    ["ES Z", (own) => format.ratio(own.all.es_z), "number"],
  ]);
}

function rivalTable(models, example) {
  const rows = models.map(({ name, risk }) => {
    const years = risk.filter((row) => row.year && caseName(row) === caseName(example));
    const total = (get) => years.reduce((sum, row) => sum + get(row), 0);
    const zones = (zone) => total((row) => row.zone === zone);
    return { name, rate: total((row) => row.exceptions) / total((row) => row.observations), zones };
  });
  return table(rows, [
    ["Model", (row) => row.name],
    ["Exceptions", (row) => format.loss(row.rate), "number"],
    ...["green", "yellow", "red"].map((zone) => [`Symbol-years ${zone}`, (row) => row.zones(zone), "number"]),
  ]);
}

function zonesCard(report, note) {
  const box = el("div.stack");
  const models = [{ name: "This model", risk: report.risk }, ...report.risk_rivals];
  const select = report.risk.length > 0 &&
    casePicker(report.risk, (own) => box.replaceChildren(rivalTable(models, own[0]), zoneGrid(own)));
  return card("Basel zones", [note, select], box);
}

function riskCards(report) {
  const box = el("div");
  const select = picker("Symbol", Object.keys(report.risk_charts), null,
    (symbol) => box.replaceChildren(exceptionChart(report.risk_charts[symbol])));
  return [
    riskTable(report.risk_latest, "From each symbol's last bar"),
    card("Returns against VaR", [caseName(report.risk_latest[0]), select], box),
    zonesCard(report, "Exceptions by symbol and year, the most troubled first"),
  ];
}
