// A run's or a backtest's report.json as a page.
/* global el, card, figures, table, bar, picker, format, fanChart, lossChart, barChart, riskCards */
/* exported reportView, verdictTone */
"use strict";

function verdictTone(outcome) {
  return { better: ".good", worse: ".bad" }[outcome] || "";
}

function verdictCard(report) {
  const { test, training, job } = report;
  const [headline, share] = report.verdict.split("; ").map((words) => words[0].toUpperCase() + words.slice(1));
  const dates = report.folds
    ? `${report.folds.length} folds from ${report.folds[0].from}`
    : `test dates from ${report.data.split.test.from}`;
  return el("section.card",
    el("div",
      el(`h1${verdictTone(report.outcome)}`, headline),
      share && el("p", share),
      el("p.soft", `${job.target.column || "Range"} as a ${job.target.kind.replace("_", " ")}, ${job.horizon} bars ahead, on ${dates}`,
        training && training.refitted ? ", scored before the refit" : "")),
    figures([
      [`Skill over ${report.baseline}`, format.skill(test.skill)],
      ["Pinball loss", format.figure(test.loss.model)],
      [`Inside ${format.quantile(test.nominal_coverage)} band`, format.percent(test.coverage)],
      test.sharpe !== null && ["Sharpe, net of costs", format.ratio(test.sharpe)],
      test.sharpe !== null && [`${report.baseline}'s Sharpe`, format.ratio(test.baseline_sharpe)],
      test.qlike && ["QLIKE", format.figure(test.qlike.model)],
      ["Forecasts scored", format.count(test.windows)],
      training && ["Trained through", training.trained_through],
    ]));
}

function outcomesCard(report) {
  const symbols = Object.keys(report.fans);
  if (!symbols.length) {
    return null;
  }
  const box = el("div");
  const { quantiles } = report.job;
  const select = picker("Symbol", symbols, null, (symbol) => {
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

function groupsCard(test, by) {
  return card(`Coverage by ${by}`, `Outcomes inside the ${format.quantile(test.nominal_coverage)} band`, table(test[`by_${by}`], [
    [by[0].toUpperCase() + by.slice(1), (row) => row[by], null, by],
    ["Outcomes", (row) => format.count(row.outcomes), "number", "outcomes"],
    ["Inside", (row) => format.percent(row.coverage), "number", "coverage"],
    ["Skill", (row) => format.skill(row.skill), "number", "skill"],
  ]));
}

function explanationCards(explanation) {
  const inputs = ["past", "future", "static"].flatMap((group) => explanation[group].map((input) => ({ group, ...input })));
  const largest = Math.max(...inputs.map((input) => input.effect));
  const lags = explanation.attention.filter((point) => point.lag >= 0).reverse();
  return [
    card("Inputs", largest ? "How far the forecast moves without each" : "None moves the network, so the forecast is the regression's",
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
  const symbols = [...test.by_symbol].sort((a, b) => b.skill - a.skill);
  const against = `Loss saved against ${report.baseline}`;
  const cards = [
    card("Skill by step", against, barChart("Skill", test.by_step.map((s) => s.step), test.by_step.map((s) => s.skill), "bars ahead")),
    card("Skill by symbol", against, barChart("Skill", symbols.map((s) => s.symbol), symbols.map((s) => s.skill), "symbol")),
    training && card("Training", `Step ${training.best_step} of ${training.steps} was kept`, lossChart(training.history, training.baseline_loss)),
    coverageCard(test),
    ...(test.rivals ? [rivalsCard(test), groupsCard(test, "year"), groupsCard(test, "symbol")] : []),
    report.folds && card("Folds", "Each is trained as of its first date", table(report.folds, [
      ["Fold", (fold) => fold.fold],
      ["From", (fold) => fold.from],
      ["Start", (fold) => (fold.warm ? "warm" : "cold")],
      ["Served", (fold) => fold.served],
      ["On its dates", (fold) => fold.verdict, "prose"],
    ])),
    ...(report.explanation ? explanationCards(report.explanation) : []),
  ];
  const risk = report.risk_latest && report.risk_latest.length ? riskCards(report) : [];
  return [verdictCard(report), ...risk, outcomesCard(report), el("div.columns", cards)].filter(Boolean);
}
