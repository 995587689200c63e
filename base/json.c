#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/encoding.h"
#include "base/file.h"

#define READABLE (JSON_INDENT(2) | JSON_REAL_PRECISION(10) | JSON_ENCODE_ANY)

json_t *json_figure(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

double json_figure_value(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

json_t *json_figures(const double *values, int64_t count) {
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++) {
        json_push(&array, json_figure(values[i]));
    }
    return array;
}

bool json_figures_read(double *values, int64_t count, const json_t *array) {
    bool ok = json_is_array(array) && (int64_t)json_array_size(array) == count;
    for (int64_t i = 0; ok && i < count; i++) {
        values[i] = json_figure_value(json_array_get(array, (size_t)i));
        ok = !isnan(values[i]);
    }
    return ok;
}

json_t *json_text(const char *text) {
    if (!text || text_is_utf8(text, strlen(text))) {
        return text ? json_string(text) : json_null();
    }
    Text decoded = {0};
    size_t size = strlen(text);
    bool ok = encoding_decode(&decoded, text, &size, NULL, &(Error){0});
    json_t *string = ok ? json_string(text_string(&decoded)) : NULL;
    text_free(&decoded);
    return string;
}

json_t *json_at(const json_t *object, const char *path) {
    for (const char *dot = NULL; (dot = strchr(path, '.')); path = dot + 1) {
        object = json_object_getn(object, path, (size_t)(dot - path));
    }
    return json_object_get(object, path);
}

const char *json_text_at(const json_t *object, const char *path, const char *fallback) {
    const char *text = json_string_value(json_at(object, path));
    return text ? text : fallback;
}

double json_figure_at(const json_t *object, const char *path) {
    return json_figure_value(json_at(object, path));
}

int64_t json_integer_at(const json_t *object, const char *path) {
    return json_integer_value(json_at(object, path));
}

void json_push(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

void json_put(json_t **object, const char *key, json_t *item) {
    if (json_object_set_new(*object, key, item) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

static json_t *parse(const Text *text, const char *path, Error *error) {
    size_t skip = text_starts_with(text_string(text), "\ufeff") ? strlen("\ufeff") : 0;
    json_error_t fault;
    json_t *value = json_loadb(text_string(text) + skip, (size_t)text->length - skip,
                               JSON_REJECT_DUPLICATES, &fault);
    if (!value) {
        error_input(error, "%s is not valid JSON at line %d, column %d (%s); correct it there",
                    path, fault.line, fault.column, fault.text);
    }
    return value;
}

json_t *json_read_file(const char *path, size_t limit, Error *error) {
    char *bytes = NULL;
    size_t size = 0;
    if (!file_read(&bytes, &size, path, limit, error)) {
        return NULL;
    }
    Text text = {0};
    bool ok = encoding_decode(&text, bytes, &size, encoding_of_file(bytes, size), error) ||
              error_prefix(error, "%s", path);
    free(bytes);
    json_t *value = ok ? parse(&text, path, error) : NULL;
    text_free(&text);
    return value;
}

bool json_write_file(const char *path, const json_t *value, Error *error) {
    char *text = json_dumps(value, READABLE);
    if (!text) {
        return error_memory(error);
    }
    size_t length = strlen(text);
    text[length] = '\n';
    bool ok = file_replace(path, text, length + 1, error);
    free(text);
    return ok;
}

bool json_print(const json_t *value, Error *error) {
    if (!value) {
        return error_memory(error);
    }
    return (json_dumpf(value, stdout, READABLE) == 0 && putchar('\n') != EOF) ||
           error_errno(error, ERROR_FAILED, "cannot write the output");
}
