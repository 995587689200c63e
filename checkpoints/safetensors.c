#include "checkpoints/safetensors.h"

#include <string.h>

#include "base/file.h"
#include <glib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

#define METADATA "__metadata__"

void tensor_file_add(TensorFile *file, const char *name, Tensor tensor) {
    int index = names_add(&file->names, name);
    if (index == file->capacity) {
        file->capacity = 2 * file->capacity + 16;
        file->tensors = g_renew(Tensor, file->tensors, file->capacity);
    }
    file->tensors[index] = tensor;
}

void tensor_file_set(TensorFile *file, const char *key, const char *text) {
    if (!file->metadata) {
        file->metadata = json_object();
    }
    if (json_object_set_new(file->metadata, key, json_string(text)) != 0) {
        error_set(&file->error, "the metadata %s is not valid text", key);
    }
}

void tensor_file_set_json(TensorFile *file, const char *key, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    tensor_file_set(file, key, text);
    free(text);
    json_decref(value);
}

Tensor tensor_file_find(const TensorFile *file, const char *name) {
    int index = names_find(&file->names, name);
    return index < 0 ? TENSOR_NONE : file->tensors[index];
}

const char *tensor_file_get(const TensorFile *file, const char *key) {
    return json_string_value(json_object_get(file->metadata, key));
}

json_t *tensor_file_get_json(const TensorFile *file, const char *key) {
    const char *text = tensor_file_get(file, key);
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

static int64_t bytes_of(Tensor tensor) {
    return tensor_count(tensor) * (int64_t)dtype_size(tensor.type);
}

static char *format_header(const TensorFile *file) {
    json_t *header = json_object();
    if (file->metadata) {
        json_put(&header, METADATA, json_incref(file->metadata));
    }
    json_int_t at = 0;
    for (int i = 0; i < file->names.count; i++) {
        Tensor tensor = file->tensors[i];
        json_t *shape = json_array();
        for (int d = 0; d < tensor.rank; d++) {
            json_push(&shape, json_integer(tensor.shape[d]));
        }
        json_put(&header, file->names.items[i],
                 json_pack("{ss so s[II]}", "dtype", dtype_name(tensor.type), "shape", shape,
                           "data_offsets", at, at + bytes_of(tensor)));
        at += bytes_of(tensor);
    }
    char *text = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

bool tensor_file_write(const TensorFile *file, const char *path, Error *error) {
    if (file->error.kind != ERROR_NONE) {
        *error = file->error;
        return false;
    }
    char *header = format_header(file);
    AtomicFile out;
    bool ok = strlen(header) + 8 <= MAX_TENSOR_HEADER_BYTES ||
              error_input(error,
                          "the header of %s would pass the limit of 100 MB; use fewer symbols or "
                          "a shorter horizon",
                          path);
    ok = ok && atomic_file_open(&out, path, error);
    if (ok) {
        size_t length = strlen(header);
        uint64_t padded = (length + 7) / 8 * 8;
        atomic_file_write(&out, &padded, sizeof padded);
        atomic_file_write(&out, header, length);
        atomic_file_write(&out, "       ", padded - length);
        for (int i = 0; i < file->names.count; i++) {
            Tensor tensor = file->tensors[i];
            atomic_file_write(&out, tensor_data(tensor), (size_t)bytes_of(tensor));
        }
    }
    free(header);
    return ok && atomic_file_commit(&out, error);
}

static bool parse_shape(Shape *shape, const json_t *sizes, int64_t limit) {
    *shape = (Shape){.rank = (int)json_array_size(sizes)};
    int64_t count = 1;
    bool ok = shape->rank >= 1 && shape->rank <= TENSOR_MAX_RANK;
    for (int i = 0; ok && i < shape->rank; i++) {
        shape->sizes[i] = json_integer_value(json_array_get(sizes, (size_t)i));
        ok = shape->sizes[i] > 0 && shape->sizes[i] <= limit / count;
        count *= ok ? shape->sizes[i] : 1;
    }
    return ok;
}

static bool parse_tensor(Tensor *tensor, json_t *entry, char *data, int64_t size) {
    const char *name = NULL;
    json_t *sizes = NULL;
    json_int_t begin = 0;
    json_int_t end = 0;
    Shape shape;
    if (json_unpack(entry, "{ss so s[II!]}", "dtype", &name, "shape", &sizes, "data_offsets",
                    &begin, &end) != 0 ||
        begin < 0 || end < begin || end > size || !parse_shape(&shape, sizes, size)) {
        return false;
    }
    for (DType type = 0; type < DTYPE_COUNT; type++) {
        if (strcmp(name, dtype_name(type)) == 0) {
            *tensor = tensor_wrap(data + begin, type, shape);
            return bytes_of(*tensor) == end - begin && begin % (int64_t)dtype_size(type) == 0;
        }
    }
    return false;
}

static bool parse_entries(TensorFile *file, json_t *header, int64_t size, Error *error) {
    const char *name = NULL;
    json_t *entry = NULL;
    int64_t used = 0;
    json_object_foreach(header, name, entry) {
        Tensor tensor;
        if (strcmp(name, METADATA) == 0) {
            file->metadata = json_incref(entry);
        } else if (parse_tensor(&tensor, entry, file->bytes, size)) {
            tensor_file_add(file, name, tensor);
            used += bytes_of(tensor);
        } else {
            return error_input(error, "the tensor %.80s is cut short or wrongly described", name);
        }
    }
    json_object_foreach(file->metadata, name, entry) {
        if (!json_is_string(entry)) {
            return error_input(error, "the metadata %.80s is not text", name);
        }
    }
    return used == size || error_input(error, "it holds bytes that belong to no tensor");
}

bool tensor_file_parse(TensorFile *file, char *bytes, size_t size, Error *error) {
    *file = (TensorFile){.bytes = bytes};
    uint64_t length = UINT64_MAX;
    if (size >= sizeof length) {
        memcpy(&length, bytes, sizeof length);
        size -= sizeof length;
    }
    if (length > size || length > MAX_TENSOR_HEADER_BYTES) {
        return error_input(error, "it is cut short, or is not a safetensors file");
    }
    json_t *header = json_loadb(bytes + sizeof length, length, JSON_REJECT_DUPLICATES, NULL);
    size -= length;
    memmove(bytes, bytes + sizeof length + length,
            size); /* aligned, whatever the header's length */
    bool ok = json_is_object(header) ? parse_entries(file, header, (int64_t)size, error)
                                     : error_input(error, "its header is not a JSON object");
    json_decref(header);
    return ok;
}

bool tensor_file_read(TensorFile *file, const char *path, Error *error) {
    char *bytes = NULL;
    size_t size = 0;
    *file = (TensorFile){0};
    if (!file_read(&bytes, &size, path, MAX_TENSOR_FILE_BYTES, error)) {
        return false;
    }
    if (tensor_file_parse(file, bytes, size, error)) {
        return true;
    }
    Error cause = *error;
    return cause.kind == ERROR_INPUT &&
           error_input(error, "%s is damaged (%s); restore it from a copy, or train again", path,
                       cause.message);
}

void tensor_file_free(TensorFile *file) {
    names_free(&file->names);
    g_free(file->tensors);
    json_decref(file->metadata);
    free(file->bytes);
    *file = (TensorFile){0};
}
