#include "daemon/server/store/append.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "daemon/server/store/query.h"

EMBED_SQL(append_begin);
EMBED_SQL(append_review);
EMBED_SQL(append_scores);
EMBED_SQL(append_settled);
EMBED_SQL(append_rows);
EMBED_SQL(append_expire);
EMBED_SQL(append_commit);

static const Field append_fields[] = {
    FIELD(Append, job),      FIELD(Append, file),
    FIELD(Append, now),      FIELD(Append, model),
    FIELD(Append, baseline), FIELD(Append, former_baskets),
    FIELD(Append, keep),     {0},
};

/* How the offered publication stands to the last one. */
typedef struct Review {
    char newest[20], last_newest[20];
    bool reads_the_same, is_repeat;
    int64_t had, kept, late; /* symbols */
} Review;

static const Field review_fields[] = {
    FIELD(Review, newest),
    FIELD(Review, last_newest),
    FIELD(Review, reads_the_same),
    FIELD(Review, is_repeat),
    FIELD(Review, had),
    FIELD(Review, kept),
    FIELD(Review, late),
    {0},
};

static Appended judge(Append *a, const Review *r) {
    if (a->overrules || !r->reads_the_same) {
        return APPENDED_STORED;
    }
    int order = strcmp(r->newest, r->last_newest);
    if (order < 0) {
        snprintf(a->refusal, sizeof a->refusal,
                 "its newest bar is from %s, and that of the last publication from %s", r->newest,
                 r->last_newest);
        return APPENDED_REFUSED;
    }
    if (2 * r->kept < r->had) {
        snprintf(a->refusal, sizeof a->refusal,
                 "it has %" PRId64 " of the %" PRId64 " symbols of the last publication", r->kept,
                 r->had);
        return APPENDED_REFUSED;
    }
    return a->is_patient && order > 0 && r->late > 0 ? APPENDED_EARLY : APPENDED_STORED;
}

static bool take_outcomes(Append *a, sqlite3 *db, Error *error) {
    Record values = {append_fields, a};
    if (!query_run(db, append_scores_sql, values, error)) {
        return false;
    }
    return query_run(db, append_settled_sql, values, error);
}

static bool take_all(Append *a, sqlite3 *db, Error *error) {
    Record values = {append_fields, a};
    Review review = {0};
    if (!query_row((Record){review_fields, &review}, db, append_review_sql, values, error)) {
        return false;
    }
    a->result = judge(a, &review);
    if (a->result != APPENDED_STORED) {
        return true;
    }
    if (!query_run(db, append_scores_sql, values, error)) {
        return false;
    }
    if (!review.is_repeat && !query_run(db, append_rows_sql, values, error)) {
        return false;
    }
    return a->keep == 0 || query_run(db, append_expire_sql, values, error);
}

bool append_run(Append *a, sqlite3 *db, Error *error) {
    bool ok = query_run(db, append_begin_sql, (Record){append_fields, a}, error);
    ok = ok && (a->former_baskets ? take_outcomes : take_all)(a, db, error);
    ok = ok && query_run(db, append_commit_sql, NO_VALUES, error);
    Error ignored;
    sql_run(db, &ignored, "ROLLBACK");
    sql_run(db, &ignored, "DETACH handover");
    folder_remove(a->file, &ignored);
    return ok && newest_read(&a->newest, db, a->job, error);
}

void append_free(Append *append) {
    record_clear((Record){append_fields, append});
    newest_free(append->newest);
    g_free(append);
}
