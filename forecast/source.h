/* A host panel, put where a device can gather from it. */
#pragma once

#include "model/engine.h"

/* `values` has a row for each bar: its static, then its observed, then its known inputs. */
typedef struct HostSource {
    const float *values;
    const float *labels; /* [windows, horizon], or NULL */
    int64_t rows, windows;
} HostSource;

typedef struct SharedSource {
    Source views;
    Tensor values;
} SharedSource;

SharedSource source_share(Ops *ops, const ModelShape *shape, const HostSource *host);
void source_unshare(Ops *ops, SharedSource *source);

/* Each group's columns of such values. */
Source source_views(const ModelShape *shape, Tensor values);

int source_columns(const ModelShape *shape);
