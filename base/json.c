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
    if (!text) {
        return json_null();
    }
    char *valid = g_utf8_make_valid(text, -1);
    json_t *string = json_string(valid);
    g_free(valid);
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

static json_t *parse(const GString *text, const char *path, Error *error) {
    json_error_t fault;
    json_t *value = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &fault);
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
    json_t *value = NULL;
    FILE *file = fmemopen(bytes, size, "r");
    if (file) {
        Decoder decoder;
        if (decoder_open(&decoder, file, NULL, "save it as UTF-8", error) &&
            decoder_read(&decoder, SIZE_MAX, error)) {
            value = parse(decoder.text, path, error);
        } else {
            error_prefix(error, "%s", path);
        }
        decoder_close(&decoder);
        fclose(file);
    } else {
        error_errno(error, ERROR_FAILED, "cannot read %s", path);
    }
    free(bytes);
    return value;
}

bool json_write_file(const char *path, const json_t *value, Error *error) {
    char *text = json_dumps(value, READABLE);
    if (!text) {
        return error_set(error, "there is nothing to write to %s", path);
    }
    size_t length = strlen(text);
    text[length] = '\n';
    bool ok = file_replace(path, text, length + 1, error);
    free(text);
    return ok;
}

bool json_print(const json_t *value, Error *error) {
    return (json_dumpf(value, stdout, READABLE) == 0 && putchar('\n') != EOF) ||
           error_errno(error, ERROR_FAILED, "cannot write the output");
}
