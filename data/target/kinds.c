#include "data/target/kinds.h"

#include "config/target_kinds.h"

#define DECLARE(name, adjusted) extern const TargetKind target_##name;
#define ROW(name, adjusted) &target_##name,

TARGET_KINDS(DECLARE)
static const TargetKind *const kinds[] = {TARGET_KINDS(ROW)};

const TargetKind *target_kind_of(const Job *job) {
    return kinds[job->target.kind];
}

const TargetKind *target_kind_named(const char *name) {
    int row = settings_choose(target_kind_names, name);
    return row < 0 ? NULL : kinds[row];
}
