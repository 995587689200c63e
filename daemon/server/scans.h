/* A publication checks only recent rows for revisions. Older ones take a scan, which reads all
 * since the model's training. Any attempt but a tick begins with one. After ticks, one runs in the
 * background, and has the job publish afresh if it finds anything. */
#pragma once

#include "daemon/server/server.h"

/* Whether a tick must begin with one too. */
bool scans_must_precede_tick(const JobState *job);

/* As the attempt's worker starts. */
void scans_note_attempt(JobState *job);

/* Between attempts. */
void scans_advance(JobState *job);
