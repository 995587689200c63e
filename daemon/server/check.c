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
#define LEAST_EXCEPTION_RATIO 2.0

/* For one series over 250 days at 99%, this is Basel's red zone: ten exceptions, but not nine. */
#define COUNT_SIGNIFICANCE 0.0005

enum { MOST_NAMED = 8, LEAST_OVERRUN = 3600, PATIENT_RETRIES = 3, LEAST_DAYS_OF_ROOM = 14 };

/* In the zone of the job's schedule. */
static void append_time(GString *why, const JobState *job, double time) {
    g_string_append_printf(why, "%s %s",
                           time_format(zone_to_local(&job->zone, (Time)time), false).text,
                           job->job.document ? schedule_zone_name(&job->job) : "UTC");
}

static void broken_job(GString *why, const JobState *job) {
    g_string_append(why, job->on_disk ? job->fault : "its file is gone");
}

static void store_failing(GString *why, const JobState *job) {
    if (*job->server->save_fault) {
        g_string_printf(why, "tftd.db cannot be written: %s", job->server->save_fault);
    }
}

static void disk_filling(GString *why, const JobState *job) {
    const Room *room = &job->server->room;
    if (room_days_left(room) < LEAST_DAYS_OF_ROOM) {
        g_string_printf(why,
                        "tftd.db grows by %.3g MB a day, and will fill its disk in %.1f days; make "
                        "room, or set keep.publications",
                        room->bytes_a_day / 1e6, room_days_left(room));
    }
}

static void notify_failing(GString *why, const JobState *job) {
    const char *fault =
        *job->delivery.fault ? job->delivery.fault : job->server->notifier.tested.fault;
    if (*fault) {
        g_string_printf(why, "a notice could not be delivered: %s", fault);
    }
}

/* A run that is under way, or was begun and stopped by hand, leaves the last answer standing. */
static bool tells(const Run *run) {
    if (run_is_active(run)) {
        return run->retries >= PATIENT_RETRIES;
    }
    return run->state != RUN_STOPPED || run->scheduled;
}

static void run_failed(GString *why, const JobState *job) {
    const Run *run = job->server->runs;
    while (run && (run->job != job || run->experiment || !tells(run))) {
        run = run->next;
    }
    if (run && (run->state == RUN_FAILED || run_is_active(run))) {
        g_string_printf(why, "run %" PRId64 " %s: %s", run->id,
                        run_is_active(run) ? "keeps failing" : "failed", run->message);
    } else if (run && run->state == RUN_STOPPED) {
        g_string_printf(why, "the scheduled run %" PRId64 " was stopped", run->id);
    }
}

static void run_missed(GString *why, const JobState *job) {
    if (!job->job.document || !job->active) {
        return;
    }
    double due = schedule_next(&job->job, &job->zone, job->last_tick);
    if (clock_now() > due + LEAST_OVERRUN) {
        g_string_append(why, "the run due at ");
        append_time(why, job, due);
        g_string_append_printf(why, " has not begun, as run %" PRId64 " has not ended",
                               job->active->id);
    }
}

static void no_forecast(GString *why, const JobState *job) {
    if (!job->publication) {
        g_string_append(why, "nothing has been published yet");
    }
}

static void publication_failed(GString *why, const JobState *job) {
    if (*job->publishing.fault) {
        g_string_printf(why, "the last publication failed: %s", job->publishing.fault);
    } else if (job->publishing.lost_model) {
        g_string_printf(why, "the file of its model, of run %" PRId64 ", is missing",
                        serving_model(&job->standing));
    }
}

typedef struct Deadline {
    double due, grace;
} Deadline;

/* With a time of day, the first such time after a bar is due should bring it. Otherwise a bar has
 * as long again as its own span, or as the job's ticks. */
static Deadline deadline_of_next_bar(const JobState *job) {
    const Job *own = &job->job;
    double due = (double)job->publication->next_due;
    if (own->schedule.at && own->schedule.forecast_every == 0) {
        double tick = schedule_next(own, &job->zone, due - 1);
        bool is_waiting = job->active && job->active->scheduled && job->active->stage < STAGE_TRAIN;
        bool is_under_way = job->last_tick < tick || is_waiting;
        return (Deadline){.due = tick,
                          .grace = is_under_way ? own->schedule.wait + LEAST_OVERRUN : 0};
    }
    double ticks = own->schedule.forecast_every == 0 ? own->schedule.every
                                                     : fmax(own->schedule.forecast_every, 0);
    double span = (double)MIN(job->publication->interval, 4 * DAY);
    return (Deadline){.due = due, .grace = span + ticks + own->schedule.wait};
}

static void data_stale(GString *why, const JobState *job) {
    Deadline deadline = deadline_of_next_bar(job);
    if (clock_now() > deadline.due + deadline.grace) {
        g_string_printf(why, "the forecasts are from the bar of %s%s, and a newer one was due by ",
                        job->publication->newest,
                        strchr(job->publication->newest, ':') ? " UTC" : "");
        append_time(why, job, deadline.due);
    } else if (job->publishing.answered < job->reweighted) {
        g_string_append(why, "its baskets or positions have changed since the last publication");
    }
}

/* A list that names its first few. */
typedef struct Naming {
    GString *text;
    const char *opening;
    int count;
} Naming;

static void add_name(Naming *naming, const char *name, const char *status) {
    if (naming->count++ < MOST_NAMED) {
        g_string_append_printf(naming->text, "%s%s%s%s", naming->count > 1 ? ", " : naming->opening,
                               name, *status ? " is " : "", status);
    }
}

static void end_names(const Naming *naming) {
    if (naming->count > MOST_NAMED) {
        g_string_append_printf(naming->text, ", and %d more", naming->count - MOST_NAMED);
    }
}

/* Those that the job no longer chooses are no news. */
static void list_symbols(GString *why, const JobState *job, const GArray *notes,
                         const char *opening) {
    Naming naming = {.text = why, .opening = opening};
    for (guint i = 0; i < notes->len; i++) {
        const SymbolNote *note = &g_array_index(notes, SymbolNote, i);
        bool is_chosen = note->is_basket
                             ? json_object_get(job->job.data.baskets, note->symbol) != NULL
                             : choice_takes(&job->job, note->symbol);
        if (is_chosen) {
            add_name(&naming, note->symbol, note->status);
        }
    }
    end_names(&naming);
}

static void symbols_flagged(GString *why, const JobState *job) {
    if (!job->publication->baseline) {
        list_symbols(why, job, job->publication->flagged, "not every symbol is ok: ");
    }
}

static void symbols_vanished(GString *why, const JobState *job) {
    list_symbols(why, job, job->publication->vanished, "no longer forecast: ");
    if (why->len > 0) {
        g_string_append(why, "; bring the bars back, or add to data.exclude");
    }
}

static void books_flagged(GString *why, const JobState *job) {
    const Publication *p = job->publication;
    Naming naming = {.text = why, .opening = "not every book is ok: "};
    if (p->book_error) {
        g_string_printf(why, "the positions cannot be used: %s", p->book_error);
    }
    for (guint i = 0; i < p->books->len; i++) {
        const BookNote *book = &g_array_index(p->books, BookNote, i);
        if (strcmp(book->status, p->baseline ? "baseline" : "ok") != 0) {
            add_name(&naming, book->book, book->status);
        }
    }
    end_names(&naming);
}

static void baseline_served(GString *why, const JobState *job) {
    if (job->publication->baseline) {
        g_string_append(
            why, "the baseline is served, as the network did worse and no sound model is recent");
    }
}

static void live_loss(GString *why, const JobState *job) {
    const Publication *p = job->publication;
    double excess = p->loss / p->baseline_loss - 1;
    if (excess > LEAST_EXCESS && p->loss_p < LIVE_SIGNIFICANCE) {
        g_string_printf(why, "the live loss is %.0f%% above the baseline's", 100 * excess);
    }
}

static void live_coverage(GString *why, const JobState *job) {
    const Publication *p = job->publication;
    if (fabs(p->coverage - p->nominal_coverage) > LEAST_MISCOVERAGE &&
        p->coverage_p < LIVE_SIGNIFICANCE) {
        g_string_printf(why, "%.0f%% of live outcomes fell inside the %.0f%% band",
                        100 * p->coverage, 100 * p->nominal_coverage);
    }
}

static void write_exceptions(GString *why, const Publication *p, const char *whose, int64_t count,
                             int64_t outcomes) {
    g_string_printf(why,
                    "the live %g%% VaR of %s was exceeded %" PRId64 " times in its last %" PRId64
                    " outcomes",
                    100 * p->var_level, whose, count, outcomes);
}

/* A book, all symbols together, or one of them. */
static void var_exceptions(GString *why, const JobState *job) {
    const Publication *p = job->publication;
    for (guint i = 0; i < p->books->len; i++) {
        const BookNote *book = &g_array_index(p->books, BookNote, i);
        if (book->p < COUNT_SIGNIFICANCE) {
            write_exceptions(why, p, book->book, book->exceptions, book->var_outcomes);
            return;
        }
    }
    double expected = (1 - p->var_level) * (double)p->var_outcomes;
    if ((double)p->var_exceptions >= LEAST_EXCEPTION_RATIO * expected &&
        p->var_p < LIVE_SIGNIFICANCE) {
        write_exceptions(why, p, "the job", p->var_exceptions, p->var_outcomes);
    } else if (p->var_worst_p < COUNT_SIGNIFICANCE) {
        write_exceptions(why, p, p->var_worst_symbol, p->var_worst_exceptions, p->var_origins);
    }
}

#define CODE(name) .code = #name, .find = name

static const struct Finder {
    const char *code;
    void (*find)(GString *why, const JobState *job); /* which writes nothing if all is well */
    bool needs_publication;
    News news;
} finders[] = {
    {CODE(broken_job)},
    {CODE(store_failing)},
    {CODE(disk_filling)},
    {CODE(run_failed)},
    {CODE(run_missed)},
    {CODE(no_forecast)},
    {CODE(publication_failed)},
    {CODE(data_stale), .needs_publication = true},
    {CODE(symbols_flagged), .needs_publication = true, .news = NEWS_IF_TEXT},
    {CODE(symbols_vanished), .needs_publication = true, .news = NEWS_IF_TEXT},
    {CODE(books_flagged), .needs_publication = true, .news = NEWS_IF_TEXT},
    {CODE(baseline_served), .needs_publication = true},
    {CODE(live_loss), .needs_publication = true},
    {CODE(live_coverage), .needs_publication = true},
    {CODE(var_exceptions), .needs_publication = true},
    {CODE(notify_failing), .news = NEWS_NEVER},
};

static void clear_reason(void *reason) {
    g_free(((Reason *)reason)->text);
}

GArray *check_reasons(const JobState *job) {
    GArray *reasons = g_array_new(false, false, sizeof(Reason));
    g_array_set_clear_func(reasons, clear_reason);
    g_autoptr(GString) why = g_string_new(NULL);
    for (const struct Finder *f = finders; f < finders + COUNT_OF(finders); f++) {
        g_string_truncate(why, 0);
        if (job->publication || !f->needs_publication) {
            f->find(why, job);
        }
        if (why->len > 0) {
            Reason reason = {
                .code = f->code, .news = f->news, .text = g_utf8_make_valid(why->str, -1)};
            g_array_append_val(reasons, reason);
        }
    }
    return reasons;
}

json_t *check_describe(const GArray *reasons) {
    json_t *list = json_array();
    for (guint i = 0; i < reasons->len; i++) {
        const Reason *reason = &g_array_index(reasons, Reason, i);
        json_array_append_new(list,
                              json_pack("{ss ss}", "code", reason->code, "text", reason->text));
    }
    return list;
}
