/* What a probe (see forecast/probe.h) found in a job's data. */
#pragma once

#include "base/json.h"

/* Start from {0}. */
typedef struct Marks {
    char fingerprint[24]; /* of the data and the job */
    json_t *last;         /* for each active symbol, the time of its last bar */
    int64_t overdue;      /* how many of those lack a bar that the clock expects */
    bool missed;          /* the run went on without the bars that it had waited for */
} Marks;

void marks_read(Marks *marks, const json_t *probe);
void marks_clear(Marks *marks);

/* As a job's row holds them. Free the text with g_free(); NULL reads as no marks. */
char *marks_to_text(const Marks *marks);
Marks marks_from_text(const char *text);

/* Whether nearly every symbol has a later bar. */
bool marks_have_new_bars(const Marks *marks, const Marks *earlier);

/* After a wait that brought nothing, new bars may be just the late ones. To go on with those would
 * leave the job a bar behind every night, so that once it also waits for what the clock expects. */
bool marks_have_awaited_bars(const Marks *marks, const Marks *earlier);
