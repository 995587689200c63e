#include "config/job.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/text.h"
#include "config/schedule.h"
#include "config/target_kinds.h"

#define KIND_NAME(name, adjusted) #name,
#define KIND_IS_ADJUSTED(name, adjusted) adjusted,
const char *const target_kind_names[] = {TARGET_KINDS(KIND_NAME) NULL};
static const bool kind_is_adjusted[] = {TARGET_KINDS(KIND_IS_ADJUSTED)};

const char *const role_names[] = {"static", "observed", "known", NULL};
static const char *const calibration_names[] = {"auto", "always", "never", NULL};
static const char *const side_names[] = {"long", "short", NULL};
static const char *const precision_names[] = {"fp32", "tf32", "bf16", NULL};

#define KEY(member, kind) #member, &setting_##kind, offsetof(Job, member)
#define INPUTS(name, role) name, &setting_inputs, offsetof(Job, inputs[role])
#define TUNING .tuning = true

const Setting job_settings[] = {
    {KEY(data.database, path), NULL, "The SQLite file, relative to the job file. It is only read."},
    {KEY(data.table, text), "\"bars\"", "The table or view that holds the bars."},
    {KEY(data.query, text), NULL, "A SELECT to read in place of the table."},
    {KEY(data.symbol, text), NULL,
     "The column that names each series. Default: symbol; without that, there is one series."},
    {KEY(data.symbols, patterns), NULL,
     "GLOB patterns of the symbols to forecast. Default: all but those that are inputs."},
    {KEY(data.exclude, patterns), NULL, "GLOB patterns of symbols to leave out."},
    {KEY(data.time, text), "\"time\"", "The column of times: ISO 8601 text or epochs, in UTC."},
    {KEY(data.timezone, zone), "\"UTC\"", "The market's zone, for hours, weekdays and holidays."},
    {KEY(data.holidays, dates), "[]", "Dates on which the market is closed."},
    {KEY(data.history, span), NULL, "Train on only this trailing span of the data.", 1},

    {KEY(data.resample, span), NULL,
     "Build bars of this span from finer ones, with a realized_variance column.", 1},
    {KEY(data.baskets, baskets), NULL,
     "Portfolios, each a symbol that is rebalanced to its weights every bar."},
    {KEY(data.real_jumps, dates_by_symbol), NULL,
     "For each symbol, the dates of great moves that are real. They count in full."},
    {KEY(target.column, text), NULL,
     "What to forecast. Default: close, or for volatility the range from low to high."},
    {KEY(target.kind, choice), "\"price\"", "How the target is modelled, and its baseline.",
     .choices = target_kind_names},
    {KEY(target.adjusted, text), NULL,
     "The column that a price's returns come from. Default: adj_close if the target is close."},
    {KEY(target.anchor, flag), "true", "Learn a correction to the pooled regression.", TUNING},

    {INPUTS("observed", ROLE_OBSERVED), NULL,
     "Inputs known only up to the origin. Default: market and bar."},
    {INPUTS("known", ROLE_KNOWN), NULL,
     "Inputs known in advance. Default: day_of_week, and for intraday bars hour."},
    {INPUTS("static", ROLE_STATIC), NULL, "Inputs that describe a series. Default: symbol."},
    {KEY(lookback, integer), "16", "Bars that the network sees.", 1, 10000, TUNING},
    {KEY(horizon, integer), "5", "Bars to forecast.", 1, MAX_HORIZON},
    {KEY(origins, times_of_day), NULL,
     "Forecast only from bars at these times of day, in data.timezone. Default: every bar."},
    {KEY(quantiles, quantiles), "[0.1, 0.5, 0.9]", "The quantiles to forecast."},

    {KEY(risk.levels, levels), NULL,
     "The levels of VaR and ES. Default, if the job has risk: 0.975 and 0.99."},
    {KEY(risk.steps, steps), NULL, "Their steps. Default: every one."},
    {KEY(risk.side, choice), NULL, "The position whose losses count. Default: long.",
     .choices = side_names},
    {KEY(risk.positions, text), NULL,
     "A table or view of holdings, with the columns book, time, symbol and value."},
    {KEY(split.validation, cut), "0.15", "The dates that choose the weights and calibrate them."},
    {KEY(split.test, cut), "0.15", "The last dates, which only score the model."},

    {KEY(model.hidden, integer), "32", "The network's width.", 4, 2048, TUNING},
    {KEY(model.heads, integer), "4", "Attention heads; they divide the width.", 1, 64, TUNING},
    {KEY(model.dropout, real), "0", "The dropout rate.", 0, 0.9, TUNING},

    {KEY(model.ensemble, integer), NULL,
     "Networks to average. Default: 1, or more if the first gains and no length is given.", 1,
     MAX_ENSEMBLE, TUNING},
    {KEY(training.epochs, integer), NULL,
     "Passes over the data. Without this or max_steps, the length suits the data.", 1, 1e6, TUNING},
    {KEY(training.max_steps, integer), NULL, "The most batches to train on.", 0, 2e9, TUNING},
    {KEY(training.max_time, span), NULL, "Finish with the best weights after about this long.", 0.1,
     TUNING},
    {KEY(training.batch, integer), "128", "Windows in a step.", 1, 1 << 16, TUNING},
    {KEY(training.learning_rate, real), "0.002", "AdamW's peak rate.", 1e-9, 10, TUNING},
    {KEY(training.weight_decay, real), "0.05", "AdamW's decay.", 0, 10, TUNING},
    {KEY(training.clip, real), "1", "The largest norm of a gradient.", 1e-6, 1e9, TUNING},
    {KEY(training.average, real), "0.995", "The share of the weights' average that a step keeps.",
     0, 0.99999, TUNING},
    {KEY(training.patience, integer), "5", "Stop after this many epochs with no better validation.",
     1, 1e6, TUNING},
    {KEY(training.seed, integer), "1", "Seeds the weights, the order and dropout.", 0, INT32_MAX,
     TUNING},
    {KEY(training.warm_start, flag), "false", "Continue from the previous model.", TUNING},
    {KEY(training.refit, flag), NULL,
     "After scoring, train again on every bar. Default: if it gains and no length is given.",
     TUNING},
    {KEY(training.calibrate, choice), "\"auto\"",
     "auto tracks each quantile online; always corrects it once.", .choices = calibration_names,
     TUNING},
    {KEY(training.precision, choice), "\"tf32\"",
     "Large products in training. A GPU runs bf16 as tf32; a CPU uses fp32, or bf16 if able.",
     .choices = precision_names, TUNING},
    {KEY(training.device, text), "\"auto\"", "auto, cpu, cuda or cuda:N."},
    {KEY(training.threads, integer), NULL, "CPU threads. Default: all that may be used.", 1, 1024},
    {KEY(training.checkpoint_every, span), "\"1m\"", "The time between checkpoints.", TUNING},
    {KEY(training.keep_checkpoints, integer), "2", "Checkpoints to keep.", 1, 100},

    {KEY(report.cost, real), "0.0001", "The Sharpe ratio's cost of trading one unit.", 0, 0.1,
     TUNING},

    {KEY(schedule.at, time_of_day), NULL, "Train at this time of day."},
    {KEY(schedule.days, days), NULL, "The days for `at`, such as mon-fri. Default: every day."},
    {KEY(schedule.timezone, zone), NULL, "The zone of `at`. Default: data.timezone."},
    {KEY(schedule.every, span), NULL, "Train at this interval.", 1},
    {KEY(schedule.wait, span), NULL, "When due, wait up to this long for new bars."},
    {KEY(schedule.forecast_every, span_or_bar), NULL,
     "Also publish at this interval, or with bar as each new bar arrives.", 1},
    {KEY(schedule.launcher, text), NULL, "Train through this launcher of the daemon's settings."},
    {0},
};

static bool check(const Job *job, Error *error) {
    if (!job->data.database) {
        return error_input(error, "it names no database; add {\"data\": {\"database\": \"FILE\"}}");
    }
    if (job->model.hidden % job->model.heads != 0) {
        return error_input(error, "model.hidden (%d) must be a multiple of model.heads (%d)",
                           job->model.hidden, job->model.heads);
    }
    if (job->target.adjusted && !kind_is_adjusted[job->target.kind]) {
        return error_input(error, "target.adjusted is for a price; remove it");
    }
    if (job->data.baskets && !kind_is_adjusted[job->target.kind]) {
        return error_input(error,
                           "data.baskets is for a price or a realized_volatility; remove it");
    }
    if (job->schedule.at && job->schedule.every > 0) {
        return error_input(error, "schedule takes `at` or `every`; remove one");
    }
    return job->schedule.at || !job->schedule.days ||
           error_input(error, "schedule.days goes with schedule.at; add that, or remove it");
}

/* The place of a level among the quantiles, where it is put if it is new; -1 if there is no room.
 */
static int place_quantile(Quantiles *q, double level) {
    int at = 0;
    while (at < q->count && q->levels[at] < level - 1e-9) {
        at++;
    }
    if (at < q->count && q->levels[at] < level + 1e-9) {
        return at;
    }
    if (q->count == MAX_JOB_QUANTILES) {
        return -1;
    }
    memmove(q->levels + at + 1, q->levels + at, sizeof level * (size_t)(q->count++ - at));
    q->levels[at] = round(level * 1e10) / 1e10;
    return at;
}

/* Writes in the defaults of `risk`, and the quantiles that it needs. */
static bool complete_risk(Job *job, Error *error) {
    Quantiles *levels = &job->risk.levels;
    Steps *steps = &job->risk.steps;
    if (!json_is_object(json_at(job->document, "risk"))) {
        return true;
    }
    if (strcmp(target_kind_names[job->target.kind], "price") != 0) {
        return error_input(error, "risk is for target.kind price; remove one of them");
    }
    if (steps->count > 0 && steps->items[steps->count - 1] > job->horizon) {
        return error_input(error, "risk.steps goes to %d, past the horizon; raise horizon to that",
                           steps->items[steps->count - 1]);
    }
    if (levels->count == 0) {
        *levels = (Quantiles){.count = 2, .levels = {0.975, 0.99}};
    }
    for (bool every = steps->count == 0; every && steps->count < job->horizon; steps->count++) {
        steps->items[steps->count] = steps->count + 1;
    }
    for (int i = 0; i < 2 * levels->count; i++) { /* twice, as a later one may move an earlier */
        double level = levels->levels[i % levels->count];
        int at = place_quantile(&job->quantiles, job->risk.side == SIDE_LONG ? 1 - level : level);
        if (at < 0) {
            return error_input(error, "with those of risk there are more than %d quantiles",
                               MAX_JOB_QUANTILES);
        }
        job->risk.quantiles[i % levels->count] = at;
    }
    return settings_put(job->document, "quantiles",
                        json_figures(job->quantiles.levels, job->quantiles.count), error) &&
           settings_put(job->document, "risk.levels", json_figures(levels->levels, levels->count),
                        error) &&
           settings_put(job->document, "risk.side", json_string(side_names[job->risk.side]), error);
}

bool job_parse(Job *job, json_t *document, Error *error) {
    *job = (Job){.document = document};
    if (!document) {
        return error_input(error, "the job holds text that is not UTF-8");
    }
    return settings_read(job, job_settings, document, error) && check(job, error) &&
           complete_risk(job, error);
}

bool job_load(Job *job, const char *path, const char *const *assignments, int count, Error *error) {
    *job = (Job){.document = json_read_file(path, MAX_SETTINGS_BYTES, error)};
    if (!job->document && error->kind == ERROR_INPUT && g_str_has_suffix(path, ".db") &&
        path_exists(path)) {
        return error_input(error, "%s is a database, not a job; `tft init` prints a job for it",
                           path);
    }
    bool ok = job->document &&
              settings_anchor(job->document, job_settings, path_folder(path).text, error);
    for (int i = 0; ok && i < count && json_is_object(job->document); i++) {
        ok = settings_assign(job->document, job_settings, assignments[i], false, error);
    }
    return ok && (job_parse(job, job->document, error) || error_prefix(error, "%s", path));
}

bool job_parse_stored(Job *job, json_t *document, Error *error) {
    *job = (Job){.document = document};
    for (const Setting *s = job_settings; document && s->key; s++) {
        if (s->fallback && !json_at(document, s->key)) {
            return error_input(error, "its job does not state %s", s->key);
        }
    }
    return job_parse(job, document, error);
}

Job job_copy(const Job *job) {
    json_incref(job->document);
    return *job;
}

static bool replace(Job *job, json_t *document, bool edited, Error *error) {
    job_free(job);
    job->document = document;
    return edited && job_parse(job, document, error);
}

bool job_replace_key(Job *job, const char *key, json_t *value, Error *error) {
    json_t *document = json_deep_copy(job->document);
    bool edited = settings_put(document, key, value, error);
    return replace(job, document, edited, error);
}

bool job_replace_assigned(Job *job, const char *assignment, Error *error) {
    json_t *document = json_deep_copy(job->document);
    bool edited = settings_assign(document, job_settings, assignment, false, error);
    return replace(job, document, edited, error);
}

const char *const job_incidental_keys[] = {"data.database",
                                           "risk.positions",
                                           "training.device",
                                           "training.threads",
                                           "training.max_time",
                                           "training.checkpoint_every",
                                           "training.keep_checkpoints",
                                           "schedule",
                                           "$schema",
                                           NULL};

bool job_fingerprint(uint64_t *fingerprint, const Job *job, Error *error) {
    json_t *essence = json_deep_copy(job->document);
    for (const char *const *key = job_incidental_keys; *key; key++) {
        const char *dot = strchr(*key, '.');
        json_t *section = dot ? json_object_getn(essence, *key, (size_t)(dot - *key)) : essence;
        json_object_del(section, dot ? dot + 1 : *key);
    }
    char *text = json_dumps(essence, JSON_SORT_KEYS);
    bool ok = text || error_set(error, "the job cannot be written as JSON");
    *fingerprint = ok ? XXH3_64bits(text, strlen(text)) : 0;
    free(text);
    json_decref(essence);
    return ok;
}

void job_free(Job *job) {
    json_decref(job->document);
    *job = (Job){0};
}
