/* What was found out about one card, with its driver and libraries, for one shape of job. It is
 * kept in the user's cache folder, so that tomorrow's run decides as tonight's did, and does not
 * wait for the same hang again. A record that cannot be read or written is only worked out anew. */
#pragma once

#include "forecast/diagnose/attempt.h"
#include "forecast/diagnose/workload.h"

typedef struct CardRecord {
    Rung rung;
    GpuVariant variant;
    bool faulty;       /* the rung is owed to a failure, which may pass; so the record expires */
    char reason[1024]; /* for the rung */
} CardRecord;

/* `options` are those that the user gave. */
uint64_t card_record_key(const DeviceInfo *gpu, const OpsOptions *options, const Workload *job);

bool card_record_read(CardRecord *record, uint64_t key);
void card_record_write(uint64_t key, const CardRecord *record);
