#include "data/import/packing.h"

#ifndef TFTD_NO_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#endif
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/macros.h"

enum { CHUNK = 1 << 16 };

#define UNPACK_ALLOWANCE ((int64_t)16 << 20)

Packing packing_of(FILE *file) {
    static const struct {
        int at, size;
        const char *bytes;
        Packing packing;
    } marks[] = {
        {0, 2, "\x1f\x8b", PACKING_GZIP},
        {0, 5,
         "\xfd"
         "7zXZ",
         PACKING_STREAM},
        {0, 4, "\x28\xb5\x2f\xfd", PACKING_STREAM},
        {4, 6, "1AY&SY", PACKING_STREAM}, /* bzip2's first block */
        {0, 4, "PK\3\4", PACKING_ARCHIVE},
        {0, 4, "PK\5\6", PACKING_ARCHIVE},
        {257, 6, "ustar", PACKING_ARCHIVE},
        {257, 8, "ustar  ", PACKING_ARCHIVE},
    };
    char start[512] = {0};
    ssize_t size = pread(fileno(file), start, sizeof start, 0);
    for (int i = 0; i < COUNT_OF(marks); i++) {
        if (marks[i].at + marks[i].size <= size &&
            memcmp(start + marks[i].at, marks[i].bytes, (size_t)marks[i].size) == 0) {
            return marks[i].packing;
        }
    }
    return PACKING_NONE;
}

int64_t packing_allowance(int64_t size) {
    return MIN(size * MAX_UNPACK_RATIO + UNPACK_ALLOWANCE, MAX_UNPACKED_BYTES);
}

/* Returns the bytes read, or below zero on failure. */
typedef int64_t Unpacker(void *source, char *bytes, Error *error);

static bool refuse(const char *cause, Error *error) {
    return error_input(error, "it cannot be read to its end (%s); fetch it again",
                       cause ? cause : "damaged");
}

/* zlib, unlike libarchive, checks the CRC. */
static int64_t read_gzip(void *gzip, char *bytes, Error *error) {
    int got = gzread(gzip, bytes, CHUNK);
    int status = Z_OK;
    gzerror(gzip, &status);
    if (status == Z_OK) {
        return got;
    }
    (void)(status == Z_MEM_ERROR ? error_memory(error)
                                 : refuse(status == Z_BUF_ERROR ? "it is cut short"
                                                                : "it is damaged, or fails its CRC",
                                          error));
    return -1;
}

static bool spool(FILE *out, Unpacker *unpack, void *source, int64_t *allowance, Error *error) {
    char bytes[CHUNK];
    for (int64_t got = 0; (got = unpack(source, bytes, error)) != 0;) {
        if (got < 0) {
            return false;
        }
        if ((*allowance -= got) < 0) {
            return error_input(error,
                               "it unpacks to more than the limit of %d times its size or "
                               "64 GB; unpack or split it first",
                               MAX_UNPACK_RATIO);
        }
        fwrite(bytes, 1, (size_t)got, out);
    }
    return (fflush(out) == 0 && !ferror(out)) ||
           error_errno(error, ERROR_FAILED, "cannot write a temporary file in TMPDIR");
}

static bool visit(const Members *members, const char *name, Unpacker *unpack, void *source,
                  Error *error) {
    FILE *content = unpacked_temporary(error);
    if (!content) {
        return false;
    }
    bool ok = spool(content, unpack, source, members->allowance, error) &&
              members->visit(members->context, name, content, error);
    fclose(content);
    return ok;
}

static bool open_gzip(FILE *file, const Members *members, Error *error) {
    int descriptor = dup(fileno(file));
    gzFile gzip = descriptor < 0 ? NULL : gzdopen(descriptor, "rb");
    if (!gzip) {
        close(descriptor);
        return error_memory(error);
    }
    bool ok = visit(members, NULL, read_gzip, gzip, error);
    gzclose(gzip);
    return ok;
}

#ifdef TFTD_NO_LIBARCHIVE
bool packing_open(FILE *file, const Members *members, Error *error) {
    lseek(fileno(file), 0, SEEK_SET);
    return packing_of(file) == PACKING_GZIP
               ? open_gzip(file, members, error)
               : error_input(error, "this build of tft unpacks only .gz files; unpack it first");
}
#else
static bool refuse_archive(struct archive *archive, Error *error) {
    return archive_errno(archive) == ENOMEM ? error_memory(error)
                                            : refuse(archive_error_string(archive), error);
}

static int64_t read_archive(void *archive, char *bytes, Error *error) {
    la_ssize_t got = archive_read_data(archive, bytes, CHUNK);
    return got >= 0 || refuse_archive(archive, error) ? got : -1;
}

static bool visit_entries(struct archive *archive, bool is_stream, const Members *members,
                          Error *error) {
    struct archive_entry *entry = NULL;
    int status = 0;
    while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        const char *name = is_stream ? NULL : archive_entry_pathname(entry);
        if (!is_stream && !name) {
            return error_input(error, "a member's name cannot be read; unpack it first");
        }
        bool wanted = is_stream || (archive_entry_filetype(entry) != AE_IFDIR &&
                                    members->wants(members->context, name));
        if (wanted && !visit(members, name, read_archive, archive, error)) {
            return false;
        }
    }
    return status == ARCHIVE_EOF || refuse_archive(archive, error);
}

bool packing_open(FILE *file, const Members *members, Error *error) {
    Packing packing = packing_of(file);
    lseek(fileno(file), 0, SEEK_SET);
    if (packing == PACKING_GZIP) {
        return open_gzip(file, members, error);
    }
    struct archive *archive = archive_read_new();
    if (!archive) {
        return error_memory(error);
    }
    if (packing == PACKING_STREAM) {
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_filter_bzip2(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    } else {
        archive_read_support_format_zip(archive);
        archive_read_support_format_tar(archive);
    }
    bool ok = archive_read_open_fd(archive, fileno(file), CHUNK) == ARCHIVE_OK
                  ? visit_entries(archive, packing == PACKING_STREAM, members, error)
                  : refuse_archive(archive, error);
    archive_read_free(archive);
    return ok;
}
#endif
