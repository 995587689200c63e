/* tft book. */
#include "base/log.h"
#include "daemon/worker/asking.h"
#include "forecast/book/book_output.h"
#include "forecast/book/books.h"
#include "forecast/book/timing.h"

static bool check_source(const Asking *asking, const char *file, Error *error) {
    return file || asking->model.job.risk.positions ||
           error_input(error, "this model's job has no positions; name a file with --positions, or "
                              "a table with --set risk.positions=TABLE");
}

static bool check_times(const Books *books, const Asking *asking, Error *error) {
    const Positions *p = &books->positions;
    const Dataset *d = &books->stream.data;
    if (p->first == TIME_MAX) {
        return error_input(error,
                           "there are no positions; add rows of book, time, symbol and value");
    }
    if (books->from != TIME_MAX && books->from > d->newest) {
        return error_input(error, "there is no bar at those times; the newest is at %s",
                           time_brief(d->newest).text);
    }
    if (p->books->len == 0) {
        return error_input(
            error,
            "the positions begin at %s, after the last bar, at %s; date them by that "
            "bar, or in a file leave out their time",
            time_brief(p->first).text, time_brief(d->newest).text);
    }
    if (asking->request.as_of == AS_OF_NOW &&
        p->last > timing_last_position(&d->panel, d->newest)) {
        log_warning("positions after the last bar, such as those of %s, wait for their own bar",
                    time_brief(p->last).text);
    }
    return true;
}

static bool check_symbols(const Positions *p, const BookOutput *output, Error *error) {
    for (int i = 0; i < output->symbol_count; i++) {
        if (!g_ptr_array_find_with_equal_func(p->symbols, output->symbols[i], g_str_equal, NULL)) {
            return error_input(error, "no book holds %s at those times", output->symbols[i]);
        }
    }
    return true;
}

bool command_book(const Arguments *a, Error *error) {
    const char *file = cli_text(a, "positions", NULL);
    const char *names[MAX_OPTIONS_GIVEN];
    int name_count = cli_all(names, a, "book");
    Asking asking = {0};
    Books books = {0};
    bool ok = asking_open(&asking, a, error);
    ok = ok && asking_check_risk(&asking, error);
    ok = ok && check_source(&asking, file, error);

    /* --symbol chooses the rows that are shown, and every holding still counts. */
    BookOutput output = {.rows = &asking.rows,
                         .symbols = asking.symbols,
                         .symbol_count = asking.request.symbol_count};
    asking.request.symbol_count = 0;
    ok = ok && books_open(&books, asking.device.ops, &asking.model, &asking.request, file, error);
    ok = ok && books_check(&books, error);
    ok = ok && check_times(&books, &asking, error);
    ok = ok && positions_choose(&books.positions, names, name_count, error);
    ok = ok && check_symbols(&books.positions, &output, error);
    ok = ok && books_forecast(&books, NULL, NULL, error);
    ok = ok && books_report(&books, book_output_add, &output, error);
    ok = asking_finish(&asking, &books.stream.data, ok, error);
    books_close(&books);
    asking_close(&asking);
    return ok;
}
