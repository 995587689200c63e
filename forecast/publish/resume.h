/* Going on from an earlier publication, rather than replay every origin since the training. Each
 * leaves a bookmark in a folder. They are only a cache: with them, without them, or with some that
 * do not fit, the forecasts are the same bytes.
 *
 * Bookmarks are numbered, and the folder keeps the latest for each count of zeros that end a number
 * in binary. So they thin out with age, and a revision costs a replay of a few times its depth.
 *
 * The rows that a publication reads from the table are checked each time. Others take a scan. */
#pragma once

#include "checkpoints/retention.h"
#include "forecast/publish/bookmark.h"
#include "forecast/stream.h"

typedef struct Resumption {
    const char *folder; /* or NULL, for none */
    Model *model;
    bool baseline_only;
    char *key;
    Time start; /* of the model's own replay */
    CheckpointList numbers;
    int place;      /* among those, of the bookmark in use or the next to try */
    bool is_in_use; /* the model has its states, and it holds the model's own */
    bool has_erred; /* a bookmark's rows were found to have changed */
    Bookmark used;
    Bookmark next;      /* `through` is 0 unless there is to be one */
    Time learned_until; /* by its regression */
} Resumption;

/* Close it after the streams that it was used with, which gives the model its own states back. */
void resume_open(Resumption *resumption, const char *folder, Model *model, bool baseline_only);
void resume_close(Resumption *resumption);

/* Reads all the rows since the training, and returns how many of the latest bookmarks they no
 * longer fit. The second removes those. */
int resume_count_revised(const Resumption *resumption);
void resume_scan(Resumption *resumption);

/* Brings the model forward to the latest bookmark, if there is one, and completes the request. */
StreamRequest resume_request(Resumption *resumption, StreamRequest request);

/* Whether a stream that has been opened on that request may be used. If not, the bookmark is
 * removed, and there must be a new request. */
bool resume_confirm(Resumption *resumption, const Stream *stream);

/* Before the stream's forecasts, and after them. A bookmark that cannot be written is done without.
 */
void resume_prepare(Resumption *resumption, Stream *stream);
void resume_save(Resumption *resumption, const Stream *stream);
