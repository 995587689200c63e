/* Where a publication left off: the states that go on learning, as they stood a few bars before the
 * end, and digests of the rows that they were made from. See forecast/publish/resume.h. */
#pragma once

#include "data/timetable.h"
#include "forecast/resting.h"

typedef struct Bookmark {
    Time through;    /* the states are those after the origins of this time */
    Time settled;    /* the digests are of the rows up to this one: */
    uint64_t recent; /* those that any publication reads, */
    uint64_t whole;  /* and those that a start from the model itself would read */
    CalibrationState calibration;
    void *regression;    /* the member's state */
    Timetable timetable; /* of recent weeks */
    Resting resting;
} Bookmark;

/* `key` stands for all that it depends on, other than the rows. False if the file is unsound, or
 * has another. Free it either way. */
bool bookmark_read(Bookmark *bookmark, const char *path, const Model *model, const char *key);
bool bookmark_write(const Bookmark *bookmark, const char *path, const Model *model, const char *key,
                    Error *error);

/* Exchanges its states with the model's. */
void bookmark_exchange(Bookmark *bookmark, Model *model);

void bookmark_free(Bookmark *bookmark, const Model *model);
