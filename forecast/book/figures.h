/* One book's risk from one origin, in money. */
#pragma once

#include "base/macros.h"
#include "forecast/risk/risk.h"

typedef struct BookLine {
    const char *symbol;
    double value;           /* at the origin */
    Time origin;            /* its own last bar; TIME_MIN if it has no forecast */
    Status status;          /* at every step, as far as the holding goes */
    const Status *statuses; /* [steps] of its forecast, or NULL */
} BookLine;

/* Steps and levels are the job's risk steps and levels. */
typedef struct BookFigures {
    const Job *job;
    const Fit *fit;
    const char *name;
    Time origin;
    double net, gross;
    int count;
    BookLine *lines;
    Time *times;      /* [steps]; TIME_MIN if no holding has a forecast */
    Status *statuses; /* [steps]: the worst of the holdings' */
    Risk *totals;     /* [steps, levels]; NaN if it is unavailable */
    Risk *parts;      /* [steps, levels, lines] */
    double *losses;   /* [steps], as they turned out; NaN if that is not among the bars */
    double *recent;   /* what these holdings would have made on the latest dates, the last first */
    int recent_count;
} BookFigures;

typedef bool BookSink(void *context, const BookFigures *figures, Error *error);

/* A row of `tft book`. */
typedef struct BookRow {
    const BookLine *line; /* NULL in the book's own */
    double value;
    Risk risk;
    Status status;
} BookRow;

/* `line` is -1 for the book's own row. */
static inline BookRow book_row(const BookFigures *f, int step, int level, int line) {
    int cell = step * f->job->risk.levels.count + level;
    if (line < 0) {
        return (BookRow){.value = f->net, .risk = f->totals[cell], .status = f->statuses[step]};
    }
    BookRow row = {.line = &f->lines[line],
                   .value = f->lines[line].value,
                   .risk = f->parts[(int64_t)cell * f->count + line],
                   .status = f->lines[line].status};
    if (f->statuses[step] == STATUS_UNAVAILABLE) {
        row.status = STATUS_UNAVAILABLE;
    } else if (row.line->statuses) {
        row.status = MAX(row.status, row.line->statuses[step]);
    }
    return row;
}
