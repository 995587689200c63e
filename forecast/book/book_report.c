#include "forecast/book/book_report.h"

#include "base/json.h"
#include "base/log.h"
#include "forecast/book/book_ledger.h"
#include "forecast/book/timing.h"

void book_report_open(BookReport *b, const Model *model, const Dataset *d) {
    *b = (BookReport){.model = model, .from = d->split.test};
    if (!model->job.risk.positions) {
        return;
    }
    PositionsWanted wanted = {.from = timing_last_position(&d->panel, b->from),
                              .until = timing_last_position(&d->panel, d->newest)};
    if (positions_read_table(&b->positions, &model->job, wanted, &b->failure)) {
        b->desk = desk_create(model, &d->panel, &b->positions);
    } else {
        log_warning("the report has no books: %s", b->failure.message);
    }
}

void book_report_take(BookReport *b, const Forecast *f) {
    if (b->desk && f->panel->times[f->row] >= b->from - timing_most_behind(&b->model->fit)) {
        Forecast judged = *f;
        judged.status = forecast_doubt(f).status;
        desk_take(b->desk, &judged);
    }
}

void book_report_describe(json_t **report, BookReport *b) {
    BookLedger ledger = {0};
    if (b->desk && desk_range(b->desk, b->from, TIME_MAX, book_ledger_add, &ledger, &b->failure)) {
        book_ledger_describe(report, &ledger, &b->model->job);
    }
    if (b->failure.kind != ERROR_NONE) {
        json_put(report, "book_error", json_text(b->failure.message));
    }
    book_ledger_free(&ledger);
}

void book_report_close(BookReport *b) {
    g_clear_pointer(&b->desk, desk_destroy);
    positions_free(&b->positions);
}
