#include "data/import/packing.h"

#include <unistd.h>
#include <zlib.h>

enum { CHUNK = 1 << 16, MAX_RATIO = 200, SPARE_BYTES = 16 << 20 };

int64_t packing_allowance(int64_t size) {
    return MIN(size * MAX_RATIO + SPARE_BYTES, MAX_UNPACKED_BYTES);
}

bool packing_spend(int64_t *allowance, int64_t size, Error *error) {
    *allowance -= size;
    return *allowance >= 0 || error_input(error,
                                          "it unpacks to more than the limit of %d times its size "
                                          "or 64 GB; unpack or split it first",
                                          MAX_RATIO);
}

static bool refuse(const char *cause, Error *error) {
    return error_input(error, "it cannot be read to its end (%s); fetch it again",
                       cause ? cause : "damaged");
}

/* Sets `*size` to the bytes read, which are none at the end. */
typedef bool Unpacker(char *bytes, int64_t *size, void *source, Error *error);

static bool visit(const Unpacking *members, const char *name, Unpacker *unpack, void *source,
                  Error *error) {
    FILE *content = temporary_file(error);
    bool ok = content != NULL;
    for (int64_t size = 1; ok && size > 0;) {
        char bytes[CHUNK];
        ok = unpack(bytes, &size, source, error) && packing_spend(members->allowance, size, error);
        if (ok && (fwrite(bytes, 1, (size_t)size, content) < (size_t)size || fflush(content))) {
            ok = error_errno(error, ERROR_FAILED, "cannot write a temporary file in TMPDIR");
        }
    }
    ok = ok && members->visit(members->context, name, content, error);
    g_clear_pointer(&content, fclose);
    return ok;
}

#ifdef TFTD_NO_LIBARCHIVE
static bool open_archive(bool *is_packed, FILE *file, const Unpacking *members, Error *error) {
    (void)file, (void)members, (void)error;
    *is_packed = false;
    return true;
}
#else
#include <archive.h>
#include <archive_entry.h>

static bool read_archive(char *bytes, int64_t *size, void *archive, Error *error) {
    *size = archive_read_data(archive, bytes, CHUNK);
    return *size >= 0 || refuse(archive_error_string(archive), error);
}

static bool visit_entries(bool *is_packed, struct archive *archive, const Unpacking *members,
                          Error *error) {
    struct archive_entry *entry = NULL;
    int status = 0;
    while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        if (archive_format(archive) == ARCHIVE_FORMAT_RAW) {
            *is_packed = archive_filter_count(archive) > 1;
            return !*is_packed || visit(members, NULL, read_archive, archive, error);
        }
        const char *name = archive_entry_pathname(entry);
        if (!name) {
            return error_input(error, "a member's name cannot be read; unpack it first");
        }
        if (archive_entry_filetype(entry) != AE_IFDIR && members->wants(members->context, name) &&
            !visit(members, name, read_archive, archive, error)) {
            return false;
        }
    }
    *is_packed = archive_format(archive) != ARCHIVE_FORMAT_EMPTY;
    return status == ARCHIVE_EOF || refuse(archive_error_string(archive), error);
}

static bool open_archive(bool *is_packed, FILE *file, const Unpacking *members, Error *error) {
    struct archive *archive = archive_read_new();
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    bool ok = archive_read_open_fd(archive, fileno(file), CHUNK) == ARCHIVE_OK
                  ? visit_entries(is_packed, archive, members, error)
                  : refuse(archive_error_string(archive), error);
    archive_read_free(archive);
    return ok;
}
#endif

/* zlib, unlike libarchive, checks the CRC. */
static bool read_gzip(char *bytes, int64_t *size, void *gzip, Error *error) {
    int status = Z_OK;
    *size = gzread(gzip, bytes, CHUNK);
    gzerror(gzip, &status);
    return status == Z_OK ||
           refuse(status == Z_BUF_ERROR ? "it is cut short" : "it is damaged, or fails its CRC",
                  error);
}

bool packing_open(bool *is_packed, FILE *file, const Unpacking *members, Error *error) {
    lseek(fileno(file), 0, SEEK_SET);
    gzFile gzip = gzdopen(dup(fileno(file)), "rb");
    if (!gzip) {
        return error_errno(error, ERROR_FAILED, "cannot read it");
    }
    *is_packed = !gzdirect(gzip);
    bool ok = !*is_packed || visit(members, NULL, read_gzip, gzip, error);
    gzclose(gzip);
    lseek(fileno(file), 0, SEEK_SET);
    return *is_packed ? ok : open_archive(is_packed, file, members, error);
}
