#include "daemon/server/check.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "config/schedule.h"
#include "data/read/choice.h"

/* The live scores are tested anew every night, so chance must seldom pass. */
#define LIVE_SIGNIFICANCE 0.002
#define LEAST_EXCESS 0.02
#define LEAST_MISCOVERAGE 0.05

enum { MOST_NAMED = 8, LEAST_OVERRUN = 3600, PATIENT_RETRIES = 3 };

static void broken_job(Text *why, const JobState *job) {
    text_printf(why, "%s", job->on_disk ? job->fault : "its file is gone");
}

static void store_failing(Text *why, const JobState *job) {
    if (*job->server->save_fault) {
        text_printf(why, "tftd.db cannot be written: %s", job->server->save_fault);
    }
}

/* A run that is under way, or was begun and stopped by hand, leaves the last answer standing. */
static bool tells(const Run *run) {
    if (run_is_active(run)) {
        return run->retries >= PATIENT_RETRIES;
    }
    return run->state != RUN_STOPPED || run->scheduled;
}

static void run_failed(Text *why, const JobState *job) {
    const Run *run = job->server->runs;
    while (run && (run->job != job || run->experiment || !tells(run))) {
        run = run->next;
    }
    if (run && (run->state == RUN_FAILED || run_is_active(run))) {
        text_printf(why, "run %" PRId64 " %s: %s", run->id,
                    run_is_active(run) ? "keeps failing" : "failed", run->message);
    } else if (run && run->state == RUN_STOPPED) {
        text_printf(why, "the scheduled run %" PRId64 " was stopped", run->id);
    }
}

static void run_missed(Text *why, const JobState *job) {
    double due =
        job->job.document ? schedule_next(&job->job, &job->zone, job->last_tick) : INFINITY;
    if (job->active && clock_now() > due + LEAST_OVERRUN) {
        text_printf(why, "the run due at %s has not begun, as run %" PRId64 " has not ended",
                    time_format((Time)due, false).text, job->active->id);
    }
}

static void no_forecast(Text *why, const JobState *job) {
    text_printf(why, "%s", job->publication ? "" : "nothing has been published yet");
}

static void publication_failed(Text *why, const JobState *job) {
    if (*job->publishing.fault) {
        text_printf(why, "the last publication failed: %s", job->publishing.fault);
    } else if (job->lost_model) {
        text_printf(why, "the file of its model, of run %" PRId64 ", is missing",
                    serving_model(&job->standing));
    }
}

/* With a time of day, the first such time after a bar is due should bring it. Otherwise a bar has
 * as long again as its own span, or as the job's ticks. */
static double stale_from(const JobState *job, double due) {
    const Job *own = &job->job;
    double interval = json_figure_at(job->publication, "interval");
    if (own->schedule.at && own->schedule.forecast_every == 0) {
        double tick = schedule_next(own, &job->zone, due - 1);
        bool is_under_way = job->last_tick < tick || (job->active && job->active->scheduled &&
                                                      job->active->stage < STAGE_TRAIN);
        return tick + (is_under_way ? own->schedule.wait + LEAST_OVERRUN : 0);
    }
    double ticks =
        own->schedule.forecast_every > 0 ? own->schedule.forecast_every : own->schedule.every;
    return due + fmin(interval, 4 * DAY) + ticks + own->schedule.wait;
}

static void data_stale(Text *why, const JobState *job) {
    double due = json_figure_at(job->publication, "next_due");
    Time newest = 0;
    if (isnan(due) && time_parse(&newest, NULL, json_text_at(job->publication, "newest", ""))) {
        due = (double)(newest + 4 * DAY); /* a publication of schema 1 does not say */
    }
    if (!isnan(due) && clock_now() > stale_from(job, due)) {
        text_printf(why, "the forecasts are from the bar of %s, and a newer one was due by %s",
                    json_text_at(job->publication, "newest", ""),
                    time_format((Time)due, false).text);
    }
}

/* Those that the job no longer chooses are no news. */
static void list_symbols(Text *why, const JobState *job, const char *key, const char *what) {
    const json_t *rows = json_at(job->publication, key);
    int count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *symbol = json_text_at(json_array_get(rows, i), "symbol", "");
        const char *status = json_text_at(json_array_get(rows, i), "status", NULL);
        bool is_chosen =
            choice_takes(&job->job, symbol) || json_object_get(job->job.data.baskets, symbol);
        if (is_chosen && count++ < MOST_NAMED) {
            text_printf(why, "%s%s%s%s", count > 1 ? ", " : what, symbol, status ? " is " : "",
                        status ? status : "");
        }
    }
    if (count > MOST_NAMED) {
        text_printf(why, ", and %d more", count - MOST_NAMED);
    }
}

static void symbols_flagged(Text *why, const JobState *job) {
    if (!json_is_true(json_at(job->publication, "baseline"))) {
        list_symbols(why, job, "flagged", "not every symbol is ok: ");
    }
}

static void symbols_vanished(Text *why, const JobState *job) {
    list_symbols(why, job, "vanished", "no longer forecast: ");
}

static void baseline_served(Text *why, const JobState *job) {
    if (json_is_true(json_at(job->publication, "baseline"))) {
        text_printf(
            why, "the baseline is served, as the network did worse and no sound model is recent");
    }
}

static void live_loss(Text *why, const JobState *job) {
    double excess = json_figure_at(job->publication, "loss") /
                        json_figure_at(job->publication, "baseline_loss") -
                    1;
    if (excess > LEAST_EXCESS && json_figure_at(job->publication, "loss_p") < LIVE_SIGNIFICANCE) {
        text_printf(why, "the live loss is %.0f%% above the baseline's", 100 * excess);
    }
}

static void live_coverage(Text *why, const JobState *job) {
    double coverage = json_figure_at(job->publication, "coverage");
    double nominal = json_figure_at(job->publication, "nominal_coverage");
    if (fabs(coverage - nominal) > LEAST_MISCOVERAGE &&
        json_figure_at(job->publication, "coverage_p") < LIVE_SIGNIFICANCE) {
        text_printf(why, "%.0f%% of live outcomes fell inside the %.0f%% band", 100 * coverage,
                    100 * nominal);
    }
}

#define REASON(name)                                                                               \
    { #name, name }

static const struct {
    const char *code;
    void (*find)(Text *why, const JobState *job); /* which writes nothing if all is well */
} reasons[] = {
    REASON(broken_job),      REASON(store_failing),   REASON(run_failed),
    REASON(run_missed),      REASON(no_forecast),     REASON(publication_failed),
    REASON(data_stale),      REASON(symbols_flagged), REASON(symbols_vanished),
    REASON(baseline_served), REASON(live_loss),       REASON(live_coverage),
};

json_t *check_reasons(const JobState *job) {
    json_t *list = json_array();
    for (int i = 0; i < COUNT_OF(reasons); i++) {
        Text why = {0};
        reasons[i].find(&why, job);
        if (why.length > 0 || why.failed) {
            json_push(&list, json_pack("{ss so}", "code", reasons[i].code, "text",
                                       json_text(text_string(&why))));
        }
        text_free(&why);
    }
    return list;
}
