#include "checkpoints/checksum.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/text.h"

typedef struct Checksum {
    char text[24];
} Checksum;

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* A sum over the entries, so that it does not matter in which order a program writes them. */
static Checksum checksum_of(const TensorFile *file) {
    uint64_t sum = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(file->metadata, key, value) {
        if (strcmp(key, "checksum") != 0) {
            sum += hash_text(json_string_value(value), hash_text(key, 0));
        }
    }
    for (int i = 0; i < file->names.count; i++) {
        Tensor tensor = file->tensors[i];
        uint64_t hash = hash_text(dtype_name(tensor.type), hash_text(file->names.items[i], 0));
        hash = XXH3_64bits_withSeed(tensor.shape, sizeof(int64_t) * (size_t)tensor.rank, hash);
        size_t size = (size_t)tensor_count(tensor) * dtype_size(tensor.type);
        sum += XXH3_64bits_withSeed(tensor_data(tensor), size, hash);
    }
    Checksum checksum;
    snprintf(checksum.text, sizeof checksum.text, "xxh3:%016" PRIx64, sum);
    return checksum;
}

bool checksum_write(TensorFile *file, const char *kind, const char *path, Error *error) {
    tensor_file_set(file, "kind", kind);
    tensor_file_set_json(file, "format_version", json_integer(FORMAT_VERSION));
    tensor_file_set(file, "checksum", checksum_of(file).text);
    return tensor_file_write(file, path, error);
}

bool checksum_read(TensorFile *file, const char *path, Error *error) {
    if (!tensor_file_read(file, path, error)) {
        return false;
    }
    const char *version_text = tensor_file_get(file, "format_version");
    const char *checksum = tensor_file_get(file, "checksum");
    int64_t version = 0;
    if (!version_text || !checksum || !text_to_integer(&version, version_text) || version < 1) {
        return error_input(
            error, "%s is not a model or checkpoint of tft; use one from `tft train`", path);
    }
    if (version > FORMAT_VERSION) {
        return error_input(error,
                           "%s has format version %" PRId64 " and this tft reads up to %d; "
                           "upgrade tftd",
                           path, version, FORMAT_VERSION);
    }
    if (strcmp(checksum, "none") == 0) {
        log_warning("%s has no checksum, so damage to it would go unnoticed", path);
        return true;
    }
    return strcmp(checksum, checksum_of(file).text) == 0 ||
           error_input(error,
                       "%s is damaged (its checksum does not match); restore it from a "
                       "copy, or train again",
                       path);
}
