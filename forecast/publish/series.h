/* A series of publications from one model, by one process. Each costs less than the first, as the
 * rows that were read and the networks' outputs stay in memory. No table stays open in between. */
#pragma once

#include "data/read/memory.h"
#include "forecast/memo.h"
#include "forecast/publish/handover.h"

/* Start with all but the last three members set. */
typedef struct PublicationSeries {
    Ops *ops;
    Model *model;
    const char *path;      /* of each handover: see forecast/publish/handover.h */
    const char *bookmarks; /* the folder of forecast/publish/resume.h; or NULL */
    bool baseline_only;
    bool goes_on;             /* there may be more than one */
    void (*on_written)(void); /* before the bookmark is; or NULL */
    RowMemory rows;
    Memo outputs;
    Handed handed;
} PublicationSeries;

/* `since` is the newest bar of the last publication, or TIME_MAX. With `scans` it first looks for
 * revisions of old rows. */
bool series_publish(PublicationSeries *series, Time since, bool scans, Error *error);

void series_free(PublicationSeries *series);
