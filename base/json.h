/* Short forms for jansson. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* JSON has no NaN or infinity: those become null, and null reads back as NaN. */
json_t *json_figure(double value);
double json_figure_value(const json_t *value);

json_t *json_figures(const double *values, int64_t count);

/* False unless `array` is exactly `count` numbers. */
bool json_figures_read(double *values, int64_t count, const json_t *array);

/* A string, with U+FFFD for any bytes that are not UTF-8, as a path may have. NULL gives null. */
json_t *json_text(const char *text);

/* The member at a dotted path such as "test.skill", or NULL. */
json_t *json_at(const json_t *object, const char *path);
const char *json_text_at(const json_t *object, const char *path, const char *fallback);
double json_figure_at(const json_t *object, const char *path);
int64_t json_integer_at(const json_t *object, const char *path);

/* Adds `item`, taking it over. If that fails, or `item` is NULL, the container is released and set
 * to NULL, so that a document can be built in full and checked once. */
void json_push(json_t **array, json_t *item);
void json_put(json_t **object, const char *key, json_t *item);

/* Reads a file written by a person: UTF-8, or as its byte-order mark says, and no key twice. */
json_t *json_read_file(const char *path, size_t limit, Error *error);

/* Both write indented text with ten significant digits. */
bool json_write_file(const char *path, const json_t *value, Error *error);
bool json_print(const json_t *value, Error *error);
