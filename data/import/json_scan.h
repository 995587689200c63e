/* JSON, read where it lies. A value is a pointer into the text, so a document takes no memory
 * beyond its size, where jansson's tree takes ten times that. It may also have Python's NaN and
 * Infinity. */
#pragma once

#include "data/import/table.h"

/* The text may be any number of values in a row. All below rely on this check. */
bool json_scan_check(const char *text, Error *error);

/* Of a list, or with a key of an object. `value` is NULL after the last. */
typedef struct JsonItem {
    const char *key, *value;
} JsonItem;

JsonItem json_scan_first(const char *container); /* a scalar, or NULL, has no items */
JsonItem json_scan_next(JsonItem item);

#define JSON_EACH(item, container)                                                                 \
    for (JsonItem item = json_scan_first(container); (item).value; (item) = json_scan_next(item))

static inline bool json_scan_is_container(const char *value) {
    return value && (*value == '[' || *value == '{');
}

/* A key or a scalar, whose text goes in `room`. Anything else is missing. */
Cell json_scan_cell(GString *room, const char *value);
