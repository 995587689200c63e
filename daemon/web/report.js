// A run's or a backtest's report.json as a page.
/* global el, card, figures, table, bar, picker, format, showTimesIn, fanChart, lossChart, barChart, riskHeadline, riskCards */
/* exported reportView, verdictTone */
"use strict";

function verdictTone(outcome) {
  return { better: ".good", worse: ".bad" }[outcome] || "";
}

const sentence = (words) => words[0].toUpperCase() + words.slice(1);

function subjectOf(report) {
  const { training, job } = report;
  const dates = report.folds
    ? `${report.folds.length} folds from ${format.zonedTime(report.folds[0].from)}`
    : `test dates from ${format.zonedTime(report.data.split.test.from)}`;
  return el("p.soft", `${job.target.column || "Range"} as a ${job.target.kind.replace("_", " ")}, ${job.horizon} ${job.horizon === 1 ? "bar" : "bars"} ahead, on ${dates}`,
    training && training.refitted ? ", scored before the refit" : "");
}

function riskVerdictCard(report) {
  const headline = riskHeadline(report);
  return el("section.card",
    el("div", headline.title, subjectOf(report), el("p.soft", `Over all quantiles: ${report.verdict}`)),
    headline.figures);
}

function verdictCard(report) {
  const { test, training } = report;
  const [headline, ...rest] = report.verdict.split("; ").map(sentence);
  const hasSharpe = Number.isFinite(test.sharpe);
  return el("section.card",
    el("div", el(`h1${verdictTone(report.outcome)}`, headline), rest.map((words) => el("p", words)), subjectOf(report)),
    figures([
      [`Skill over ${report.baseline}`, format.skill(test.skill)],
      ["Pinball loss", format.figure(test.loss.model)],
      [`Inside ${format.quantile(test.nominal_coverage)} band`, format.percent(test.coverage)],
      hasSharpe && ["Sharpe, net of costs", format.ratio(test.sharpe)],
      hasSharpe && [`${report.baseline}'s Sharpe`, format.ratio(test.baseline_sharpe)],
      test.qlike && ["QLIKE", format.figure(test.qlike.model)],
      ["Forecasts scored", format.count(test.windows)],
      training && ["Trained through", format.time(training.trained_through)],
    ]));
}

function outcomesCard(report) {
  const baskets = report.job.data.baskets || {};
  const symbols = Object.keys(report.fans).sort((a, b) => (b in baskets) - (a in baskets));
  if (!symbols.length) {
    return null;
  }
  const box = el("div");
  const { quantiles } = report.job;
  const select = picker("Symbol", symbols, (symbol) => {
    const column = (i) => report.fans[symbol].map((point) => point[i]);
    box.replaceChildren(fanChart(column(0), column(1), quantiles, quantiles.map((_, i) => column(i + 2))));
  });
  return card("Forecasts and what happened", ["One bar ahead, on the last test dates", select], box);
}

function coverageCard(test) {
  return card("Coverage", "How often the outcome fell below each quantile; a small p says that is not chance",
    table(test.by_quantile, [
      ["Quantile", (q) => format.quantile(q.quantile)],
      ["All steps", (q) => format.percent(q.breaches.rate), "number"],
      ["p", (q) => format.p(q.breaches.p), "number"],
      ["Step 1", (q) => format.percent(q.first_step_breaches.rate), "number"],
      ["p", (q) => format.p(q.first_step_breaches.p), "number"],
      ["Skill", (q) => format.skill(q.skill), "number"],
    ]));
}

function rivalsCard(test) {
  return card("Rivals", "Loss saved against each; a small p says that is not chance", table(test.rivals, [
    ["Rival", (rival) => rival.name],
    ["Its loss", (rival) => format.figure(rival.loss), "number"],
    ["Skill", (rival) => format.skill(rival.skill), "number"],
    ["p", (rival) => format.p(rival.p), "number"],
  ]));
}

/** `name` gives a row's first cell. A report that lacks these rows gets no card. */
function groupsCard(test, rows, by, name) {
  const [lowest, highest] = [0, test.by_quantile.length - 1].map((i) => format.quantile(test.by_quantile[i].quantile));
  return rows && rows.length > 0 && card(`Coverage by ${by}`, `Outcomes from the ${lowest} to the ${highest} quantile`,
    table(rows.map((row) => ({ ...row, name: name(row) })), [
      [sentence(by), (row) => row.name, null, "name"],
      ["Outcomes", (row) => format.count(row.outcomes), "number", "outcomes"],
      ["Inside", (row) => format.percent(row.coverage), "number", "coverage"],
      ["Skill", (row) => format.skill(row.skill), "number", "skill"],
    ]));
}

function hoursCard(test) {
  return test.by_hour && test.by_hour.length > 0 && card("Coverage by hour", "How often the first step's outcome fell below each quantile", table(test.by_hour, [
    ["Hour", (row) => `${String(row.hour).padStart(2, "0")}:00`],
    ...test.by_quantile.map(({ quantile }, i) => [format.quantile(quantile), (row) => format.percent(row.first_step_breaches[i].rate), "number"]),
  ]));
}

function groupCards(test) {
  return [
    groupsCard(test, test.by_flag, "event", (row) => `${row.input} = ${row.value}`),
    groupsCard(test, test.by_time_of_day, "time of day", (row) => row.time),
    hoursCard(test),
    groupsCard(test, test.by_year, "year", (row) => row.year),
    groupsCard(test, test.by_symbol, "symbol", (row) => row.symbol),
  ];
}

function termsCard(terms) {
  const size = (term) => Math.hypot(term.center, term.scale);
  const movesCenter = terms.some((term) => term.center);
  return card("The regression's terms", "What a rise of one deviation does, as a share of the scale",
    table(terms.slice(0, 12), [
      ["Term", (term) => term.term],
      ["Effect", (term) => bar(size(term) / size(terms[0]), term.term)],
      ...(movesCenter ? [["Center", (term) => format.skill(term.center), "number"]] : []),
      ["Scale", (term) => format.skill(Math.expm1(term.scale)), "number"],
    ]));
}

function explanationCards(explanation) {
  const inputs = ["past", "future", "static"].flatMap((group) => explanation[group].map((input) => ({ group, ...input })));
  inputs.sort((a, b) => b.effect - a.effect);
  const largest = Math.max(...inputs.map((input) => input.effect));
  const lags = explanation.attention.filter((point) => point.lag >= 0).reverse();
  return [
    explanation.terms && explanation.terms.length > 0 && termsCard(explanation.terms),
    card("Inputs", largest ? "How far the network's output moves without each; tft explain gives what each is worth" : "None moves the network, so the forecast is the regression's",
      table(inputs, [
        ["Input", (input) => input.input],
        ["As", (input) => input.group],
        ["Effect", (input) => bar(largest ? input.effect / largest : 0, input.input)],
        ["Share of its group", (input) => format.percent(input.importance), "number"],
      ])),
    card("Attention", "Where in the past the network looks",
      barChart("Attention", lags.map((p) => p.lag), lags.map((p) => p.weight), "bars before the origin")),
  ];
}

function reportView(report) {
  const { test, training } = report;
  showTimesIn(report.job.data.timezone);
  const symbols = [...test.by_symbol].sort((a, b) => b.skill - a.skill);
  const against = `Loss saved against ${report.baseline}`;
  const cards = [
    card("Skill by step", against, barChart("Skill", test.by_step.map((s) => s.step), test.by_step.map((s) => s.skill), "bars ahead")),
    card("Skill by symbol", against, barChart("Skill", symbols.map((s) => s.symbol), symbols.map((s) => s.skill), "symbol")),
    training && card("Training", `Step ${training.best_step} of ${training.steps} was kept`, lossChart(training.history, training.baseline_loss)),
    coverageCard(test),
    test.rivals && rivalsCard(test),
    ...groupCards(test),
    report.folds && card("Folds", "Each is trained as of its first date", table(report.folds, [
      ["Fold", (fold) => fold.fold],
      ["From", (fold) => format.time(fold.from)],
      ["Start", (fold) => (fold.warm ? "warm" : "cold")],
      ["Served", (fold) => fold.served],
      ["On its dates", (fold) => fold.verdict, "prose"],
    ])),
    ...(report.explanation ? explanationCards(report.explanation) : []),
  ];
  const risk = report.risk_latest && report.risk_latest.length ? riskCards(report) : [];
  const headline = report.risk && report.risk.length ? riskVerdictCard(report) : verdictCard(report);
  return [headline, ...risk, outcomesCard(report), el("div.columns", cards)].filter(Boolean);
}
