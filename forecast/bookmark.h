/* Where a model's last publication left off, so that the next need not replay every origin since
 * its training. A bookmark holds the calibration and the regression as they stood a few bars before
 * the end, the times of recent weeks' bars, and digests of the rows that all those were made from.
 * It is only a cache: with it, without it, or with one that does not fit, the forecasts are the
 * same bytes.
 *
 * The rows that a publication reads anyway, over a thousand of each symbol, are checked each time.
 * Older ones take a scan, which a caller that has had one lately may waive. */
#pragma once

#include "forecast/stream.h"

/* What a bookmark says of the data. */
typedef struct Digests {
    Time settled;    /* they are of the rows up to this time */
    uint64_t recent; /* those that any publication reads */
    uint64_t whole;  /* those that a start from the model itself would read */
} Digests;

/* Start with the first two members set, and free it after the streams that it was used with. */
typedef struct Bookmark {
    const char *path; /* or NULL, for none */
    Model *model;
    Time start;     /* of the model's own replay */
    bool is_in_use; /* the model has the stored states, and these hold its own */
    CalibrationState calibration;
    void *regression;
    Timetable timetable;
    Digests digests, next_digests;
    CalibrationState next; /* `through` is 0 unless the bookmark is to move on */
} Bookmark;

/* Brings the model forward, if the file is sound, is of this model and job, and passes the scan.
 * It completes the request for a stream. */
void bookmark_resume(Bookmark *bookmark, StreamRequest *request, bool scans);

/* Whether a stream that has since been opened on the model may be used. If not, the model and the
 * request are made fit for a fresh start, and the stream must be opened again. */
bool bookmark_confirm(Bookmark *bookmark, StreamRequest *request, const Stream *stream);

/* Before the stream's forecasts, and after them. A bookmark that cannot be written is done without.
 */
void bookmark_prepare(Bookmark *bookmark, Stream *stream);
void bookmark_save(Bookmark *bookmark, const Stream *stream);

void bookmark_free(Bookmark *bookmark);
