#include "forecast/book/books.h"

#include "forecast/book/timing.h"

static bool is_latest(const Books *b) {
    return b->from == TIME_MAX;
}

static Time first_origin(const Books *b, const Model *model, Time newest) {
    return is_latest(b) ? newest - timing_most_behind(&model->fit) : b->from;
}

static bool read_positions(Books *b, const Model *model, const char *file) {
    const Dataset *d = &b->stream.data;
    PositionsWanted wanted = {
        .from = timing_last_position(&d->panel, first_origin(b, model, d->newest)),
        .until = timing_last_position(&d->panel, MIN(b->to, d->newest))};
    return file ? positions_read_file(&b->positions, file, wanted, &b->failure)
                : positions_read_table(&b->positions, &model->job, wanted, &b->failure);
}

/* How far back to read is known only once the newest bar and the positions are. So the first
 * reading goes by the model's last bar, and is done again in the rare case that it falls short. */
bool books_open(Books *b, Ops *ops, const Model *model, const StreamRequest *asked,
                const char *file, Error *error) {
    *b = (Books){.from = asked->from, .to = asked->to};
    if (!file && !model->job.risk.positions) {
        return stream_open(&b->stream, ops, model, asked, error);
    }
    StreamRequest request = *asked;
    Time last_known = MAX(model->about.data_through, model->calibration.through);
    Time likely = first_origin(b, model, MIN(asked->as_of, last_known) - WEEK);
    Time history = desk_history(model, NULL, likely);
    request.history_from = asked->history_from ? MIN(asked->history_from, history) : history;
    if (!is_latest(b)) {
        request.from -= timing_most_behind(&model->fit);
    }
    if (!stream_open(&b->stream, ops, model, &request, error)) {
        return false;
    }
    if (!read_positions(b, model, file)) {
        return true;
    }
    history = desk_history(model, &b->positions, first_origin(b, model, b->stream.data.newest));
    if (history < request.history_from) {
        request.history_from = history;
        stream_close(&b->stream);
        if (!stream_open(&b->stream, ops, model, &request, error)) {
            return false;
        }
    }
    b->desk = desk_create(model, &b->stream.data.panel, &b->positions);
    return true;
}

typedef struct Tee {
    Books *books;
    ForecastSink *sink;
    void *context;
} Tee;

static bool take(void *tee, const Forecast *f, Error *error) {
    const Tee *t = tee;
    if (t->books->desk) {
        desk_take(t->books->desk, f);
    }
    bool was_asked_for = is_latest(t->books) || f->panel->times[f->row] >= t->books->from;
    return !t->sink || !was_asked_for || t->sink(t->context, f, error);
}

bool books_forecast(Books *b, ForecastSink *sink, void *context, Error *error) {
    Tee tee = {.books = b, .sink = sink, .context = context};
    return stream_forecast(&b->stream, take, &tee, error);
}

bool books_report(Books *b, BookSink *sink, void *context, Error *error) {
    if (!b->desk) {
        return true;
    }
    return is_latest(b) ? desk_latest(b->desk, sink, context, error)
                        : desk_range(b->desk, b->from, b->to, sink, context, error);
}

bool books_check(const Books *b, Error *error) {
    if (b->failure.kind != ERROR_NONE) {
        *error = b->failure;
    }
    return b->failure.kind == ERROR_NONE;
}

void books_close(Books *b) {
    g_clear_pointer(&b->desk, desk_destroy);
    positions_free(&b->positions);
    stream_close(&b->stream);
}
