#include "base/file.h"
#include "checkpoints/checksum.h"
#include "tests/unit.h"

static bool opens(const char *path, const char *bytes, size_t size) {
    TensorFile file;
    Error error;
    FILE *stream = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, size, stream), size);
    fclose(stream);
    bool ok = checksum_read(&file, path, &error);
    assert_true(ok || (error.kind == ERROR_INPUT && strstr(error.message, path)));
    tensor_file_free(&file);
    return ok;
}

TEST(every_truncation_and_every_changed_byte_is_refused) {
    char folder[] = "/tmp/test_seal.XXXXXX";
    float values[6] = {1, 2, 3, 4, 5, 6};
    TensorFile file = {0};
    Path path;
    Error error;
    char *bytes = NULL;
    size_t size = 0;
    tensor_file_add(&file, "a", tensor_wrap(values, DTYPE_F32, SHAPE(2, 2)));
    tensor_file_add(&file, "b", tensor_wrap(values + 4, DTYPE_F32, SHAPE(2)));
    tensor_file_set(&file, "job", "{}");
    assert_true(path_format(&path, &error, "%s/file", mkdtemp(folder)) &&
                checksum_write(&file, "model", path.text, &error) &&
                file_read(&bytes, &size, path.text, 1000, &error));
    assert_true(opens(path.text, bytes, size));
    for (size_t i = 0; bytes && i < size; i++) {
        assert_false(opens(path.text, bytes, i));
        bytes[i] ^= 1;
        assert_false(opens(path.text, bytes, size));
        bytes[i] ^= 1;
    }
    assert_true(folder_remove(folder, &error));
    tensor_file_free(&file);
    free(bytes);
}

RUN_TESTS(CASE(every_truncation_and_every_changed_byte_is_refused))
