#include "forecast/publish/series.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "forecast/publish/resume.h"

/* From the latest bookmark that the rows still fit, or else from the model itself. */
static bool open_books(Books *books, Resumption *resumption, PublicationSeries *s, Time since,
                       Error *error) {
    StreamRequest asked = {.as_of = AS_OF_NOW,
                           .from = TIME_MAX,
                           .to = TIME_MAX,
                           .history_from = since,
                           .baseline_only = s->baseline_only};
    if (s->goes_on) {
        memo_turn(&s->outputs);
        asked.shortcuts = (Shortcuts){.rows = &s->rows, .outputs = &s->outputs};
    }
    while (true) {
        StreamRequest request = resume_request(resumption, asked);
        if (!books_open(books, s->ops, s->model, &request, NULL, error)) {
            return false;
        }
        if (resume_confirm(resumption, &books->stream)) {
            return true;
        }
        books_close(books);
    }
}

/* A worker that is being replaced may still be writing a bookmark, which a scan must not miss. */
static int lock_bookmarks(const char *folder) {
    if (!folder || !folder_make(folder, &(Error){0})) {
        return -1;
    }
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        flock(descriptor, LOCK_EX);
    }
    return descriptor;
}

bool series_publish(PublicationSeries *s, Time since, bool scans, Error *error) {
    Resumption resumption;
    Books books;
    int lock = lock_bookmarks(s->bookmarks);
    resume_open(&resumption, s->bookmarks, s->model, s->baseline_only);
    if (scans) {
        resume_scan(&resumption);
    }
    bool ok = open_books(&books, &resumption, s, since, error);
    if (ok) {
        resume_prepare(&resumption, &books.stream);
        ok = handover_write(s->path, &books, since, s->goes_on ? &s->handed : NULL, error);
    }
    if (ok && s->on_written) {
        s->on_written();
    }
    if (ok) {
        resume_save(&resumption, &books.stream);
    }
    books_close(&books);
    resume_close(&resumption);
    if (lock >= 0) {
        close(lock);
    }
    return ok;
}

void series_free(PublicationSeries *s) {
    row_memory_free(&s->rows);
    memo_free(&s->outputs);
    handed_free(&s->handed);
}
