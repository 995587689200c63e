#include "forecast/publish/resume.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sorted.h"
#include "base/version.h"
#include "data/read/digest.h"
#include "forecast/members/regression/apply.h"

enum {
    UNSETTLED_BARS = 4, /* that a bookmark stops short of, so that their revision costs no replay */
    AWAITED_BARS = 16,  /* that a symbol may fall behind, before bookmarks go on without it */
};

/* A new file may get the number of one that was removed, but not its time of birth. */
static char *key_of(const Model *model, bool baseline_only) {
    struct statx file = {0};
    statx(AT_FDCWD, model->job.data.database, 0, STATX_INO | STATX_BTIME, &file);
    char *job = json_dumps(model->job.document, JSON_SORT_KEYS);
    char *key = g_strdup_printf("%s %s %d %llu %lld.%u %s", TFTD_VERSION, model->checksum,
                                baseline_only, file.stx_ino, file.stx_btime.tv_sec,
                                file.stx_btime.tv_nsec, job ? job : "");
    free(job);
    return key;
}

void resume_open(Resumption *r, const char *folder, Model *model, bool baseline_only) {
    Time start = baseline_only ? regression_start(model->members->regression, TIME_MAX)
                               : stream_start(model, TIME_MAX);
    *r = (Resumption){.folder = folder,
                      .model = model,
                      .baseline_only = baseline_only,
                      .key = key_of(model, baseline_only),
                      .start = MIN(start, model->about.data_through)};
    if (folder) {
        retention_list(&r->numbers, folder, &(Error){0});
    }
}

static void put_down(Resumption *r) {
    if (r->is_in_use) {
        bookmark_exchange(&r->used, r->model);
    }
    r->is_in_use = false;
    bookmark_free(&r->used, r->model);
}

void resume_close(Resumption *r) {
    put_down(r);
    bookmark_free(&r->next, r->model);
    g_free(r->key);
}

static bool read_numbered(Bookmark *b, const Resumption *r, int64_t number) {
    Path path;
    *b = (Bookmark){0};
    return retention_path(&path, r->folder, number, &(Error){0}) &&
           bookmark_read(b, path.text, r->model, r->key);
}

static void remove_numbered(const Resumption *r, int64_t number) {
    Path path;
    if (retention_path(&path, r->folder, number, &(Error){0})) {
        unlink(path.text);
    }
}

static void discard_latest(Resumption *r) {
    put_down(r);
    remove_numbered(r, r->numbers.numbers[r->place++]);
}

static int64_t reach_of(const Model *model) {
    return recall_reach(&model->job, &model->fit, model_history(model));
}

static uint64_t digest_series(const Bars *bars, Time from, Time through, int64_t back) {
    return digest_rows(bars, from, through, back) + digest_shared(bars, from, through, back);
}

/* Whether the table has future rows decides the steps' times from every origin, past ones too. */
static uint64_t digest_recent(const Model *model, const Bars *bars, Time settled) {
    return digest_series(bars, settled, settled, reach_of(model)) + digest_events(bars, settled) +
           bars->reads_ahead;
}

static uint64_t digest_whole(const Resumption *r, const Bars *bars, Time settled) {
    return digest_series(bars, r->start, settled, reach_of(r->model)) +
           digest_rows(bars, r->start - PATTERN_SPAN, r->start, 0);
}

/* One that cannot be read is passed over, as a publication may just have removed it. */
int resume_count_revised(const Resumption *r) {
    const Model *model = r->model;
    Recall recall = {.as_of = AS_OF_NOW, .from = r->start, .history = model_history(model)};
    Dataset all = {0};
    bool is_read =
        r->numbers.count > 0 && recall_bars(&all, &model->job, &model->fit, recall, &(Error){0});
    int revised = 0;
    bool fits = false;
    for (int i = 0; i < r->numbers.count && !fits; i++) {
        Bookmark b;
        if (read_numbered(&b, r, r->numbers.numbers[i])) {
            fits = is_read && digest_whole(r, &all.bars, b.settled) == b.whole;
            if (!fits) {
                revised = i + 1;
            }
        }
        bookmark_free(&b, model);
    }
    dataset_free(&all);
    return revised;
}

void resume_scan(Resumption *r) {
    for (int revised = resume_count_revised(r); r->place < revised;) {
        discard_latest(r);
        r->has_erred = true;
    }
}

StreamRequest resume_request(Resumption *r, StreamRequest request) {
    Shortcuts *shortcuts = &request.shortcuts;
    if (!r->folder) {
        shortcuts->rows = NULL;
        return request;
    }
    while (!r->is_in_use && r->place < r->numbers.count) {
        if (read_numbered(&r->used, r, r->numbers.numbers[r->place])) {
            bookmark_exchange(&r->used, r->model);
            r->is_in_use = true;
            shortcuts->timetable = &r->used.timetable;
            shortcuts->resting = &r->used.resting;
        } else {
            discard_latest(r);
        }
    }
    if (shortcuts->rows) {
        shortcuts->rows->trusted = r->is_in_use ? r->used.settled : TIME_MIN;
    }
    shortcuts->keeps_rows = true;
    request.history_from = MIN(request.history_from, r->is_in_use ? r->used.through : r->start);
    return request;
}

/* TIME_MIN if it is not forecast. */
static Time last_origin(const Dataset *d, const PanelSymbol *s) {
    int64_t row = origins_last(&d->panel, s, s->first + s->count);
    return row >= 0 && dataset_is_active(d, s) ? d->panel.times[row] : TIME_MIN;
}

/* The earliest of the last origins from `least` on, but for those of symbols that rest already. */
static Time slowest_origin(const Resumption *r, const Dataset *d, Time least) {
    const Panel *p = &d->panel;
    Time slowest = TIME_MAX;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        Time origin = last_origin(d, s);
        if (origin != TIME_MIN && origin >= least && !resting_has(&r->used.resting, p, s)) {
            slowest = MIN(slowest, origin);
        }
    }
    return slowest;
}

bool resume_confirm(Resumption *r, const Stream *stream) {
    const Dataset *d = &stream->data;
    if (!r->is_in_use) {
        return true;
    }
    Time slowest = slowest_origin(r, d, TIME_MIN);
    if (slowest != TIME_MAX && slowest >= r->used.through &&
        digest_recent(r->model, &d->bars, r->used.settled) == r->used.recent) {
        return true;
    }
    discard_latest(r);
    r->has_erred = true;
    return false;
}

/* The time of the grid that is so many places before one of its own. */
static Time grid_before(const Panel *p, Time time, int64_t places) {
    int64_t at = times_before(p->grid, p->grid_count, time) - places;
    return at >= 0 ? p->grid[at] : p->grid[0] - 1;
}

/* The least, over the active symbols, of the time that is `back` bars before the last by `limit`.
 */
static Time time_behind_all(const Dataset *d, Time limit, int64_t back) {
    const Panel *p = &d->panel;
    Time time = TIME_MAX;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (last_origin(d, s) != TIME_MIN) {
            int64_t row = panel_row_at(p, s, limit + 1) - 1 - back;
            time = MIN(time, row >= s->first ? p->times[row] : p->times[s->first] - 1);
        }
    }
    return time;
}

/* Whether a forecast depends on rows after its origin. */
static bool looks_ahead(const Dataset *d) {
    const Fit *fit = d->panel.fit;
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        if (f->role == ROLE_KNOWN && f->family->is_users) {
            return true;
        }
    }
    return d->bars.reads_ahead;
}

/* A symbol that is far behind has most likely stopped. But it may just be delayed, if a bookmark
 * has erred; and its forecast may yet change, if that looks ahead. */
static Time slowest_awaited(const Resumption *r, const Dataset *d) {
    const Panel *p = &d->panel;
    if (r->has_erred || looks_ahead(d)) {
        return slowest_origin(r, d, TIME_MIN);
    }
    Time newest = TIME_MIN;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        newest = MAX(newest, last_origin(d, s));
    }
    return slowest_origin(r, d, grid_before(p, newest, AWAITED_BARS));
}

/* A bookmark is never behind the states that it starts from. */
void resume_prepare(Resumption *r, Stream *stream) {
    const Dataset *d = &stream->data;
    const Model *model = r->model;
    Time least = r->is_in_use ? r->used.through : MAX(model->calibration.through, r->start);
    Time slowest = r->folder ? slowest_awaited(r, d) : TIME_MAX;
    if (slowest == TIME_MAX || slowest < least) {
        return;
    }
    Time settled = grid_before(&d->panel, slowest, UNSETTLED_BARS);
    r->learned_until = looks_ahead(d) ? time_behind_all(d, settled, model->job.horizon) : settled;
    settled = MAX(settled, least);
    if (r->is_in_use && settled <= r->used.settled) {
        return;
    }
    Time through = MAX(r->learned_until, least);
    r->next = (Bookmark){.through = through,
                         .settled = settled,
                         .calibration = {.through = through},
                         .resting = {.model = model, .before = through}};
    stream->next_calibration = &r->next.calibration;
    stream->next_resting = &r->next.resting;
}

static void complete_next(Resumption *r, const Dataset *d) {
    const Model *model = r->model;
    Bookmark *next = &r->next;
    next->recent = digest_recent(model, &d->bars, next->settled);
    if (r->is_in_use) {
        next->whole = r->used.whole + digest_series(&d->bars, r->used.settled, next->settled, 0);
    } else {
        next->whole = digest_whole(r, &d->bars, next->settled);
    }
    MemberFit regression = *model->members->regression;
    regression.state = regression_advanced(&regression, &d->panel, r->learned_until);
    next->regression = regression.state;
    Time first_seen = time_behind_all(d, regression_start(&regression, next->through),
                                      recall_window(&model->job, &model->fit));
    next->timetable = timetable_take(&d->panel, first_seen - PATTERN_SPAN, next->settled);
}

void resume_save(Resumption *r, const Stream *stream) {
    if (r->next.through == 0) {
        return;
    }
    int64_t number = r->is_in_use ? r->numbers.numbers[r->place] + 1 : 1;
    Path path;
    Error ignored;
    complete_next(r, &stream->data);
    bool ok = retention_path(&path, r->folder, number, &ignored);
    if (ok && bookmark_write(&r->next, path.text, r->model, r->key, &ignored)) {
        remove_numbered(r, number - 2 * (number & -number));
    }
}
