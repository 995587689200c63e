/* The worker that forecasts for a job's attempts. For a job that publishes at every bar it stays,
 * and serves the ticks that follow. Any attempt that scans, or that has another model or other
 * settings, gets a new one; so does a tick that the old one fails. */
#pragma once

#include "daemon/server/server.h"

/* `why` is NULL if the attempt's file is written. */
typedef void PublishWritten(JobState *job, const Error *why);

/* For the attempt in hand. A new worker needs a place among the helpers, until it has answered. */
bool publish_worker_can_start(const JobState *job);
void publish_worker_start(JobState *job, PublishWritten *done);

/* Between attempts: dismisses one that the job has no more use for. */
void publish_worker_review(JobState *job);

/* Stops it, if there is one. An attempt that it has in hand then fails. */
void publish_worker_dismiss(JobState *job);
