/* The rows of config/target_kinds.h. */
#pragma once

#include "config/job.h"
#include "data/target/kind.h"

const TargetKind *target_kind_of(const Job *job);
const TargetKind *target_kind_named(const char *name); /* or NULL */
