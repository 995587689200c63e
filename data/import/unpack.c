#include "data/import/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"

enum { CHUNK = 1 << 16 };

#define UNPACK_ALLOWANCE ((int64_t)16 << 20)

typedef struct Walk {
    UnpackVisitor *visit;
    void *context;
    int64_t visited;
} Walk;

typedef struct Copier {
    struct archive *archive;
    Unpacked unpacked;
    const char *encoding; /* or NULL, to leave that to each cell */
    Text decoded;
    bool after_return;
    int64_t line, line_bytes;
    char raw[CHUNK];
} Copier;

/* Every kind of line end becomes one line feed. */
static bool write_lines(Copier *c, char *text, size_t size, Error *error) {
    size_t kept = 0;
    size_t first =
        c->unpacked.size == 0 && size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (memchr(text, 0, size)) {
        return error_input(error, "it is not text; save it as CSV");
    }
    const char *feed = memchr(text, '\n', size);
    for (size_t i = first, end = 0; i < size; i = end + 1) {
        feed = feed && feed < text + i ? memchr(text + i, '\n', size - i) : feed;
        end = feed ? (size_t)(feed - text) : size;
        const char *carriage = memchr(text + i, '\r', end - i);
        end = carriage ? (size_t)(carriage - text) : end;
        c->line_bytes += (int64_t)(end - i);
        if (c->line_bytes > MAX_LINE_BYTES) {
            return error_input(error,
                               "line %" PRId64 " is longer than the limit of %d bytes; is "
                               "this a CSV file?",
                               c->line + 1, MAX_LINE_BYTES);
        }
        bool completes_pair = c->after_return && end == i && !carriage;
        memmove(text + kept, text + i, end - i);
        kept += end - i;
        c->after_return = carriage != NULL;
        if (end < size && !completes_pair) {
            text[kept++] = '\n';
            c->line++;
            c->line_bytes = 0;
        }
    }
    c->unpacked.size += (int64_t)kept;
    return fwrite(text, 1, kept, c->unpacked.stream) == kept ||
           error_errno(error, ERROR_FAILED, "cannot write a temporary file in TMPDIR");
}

/* `*held` bytes at the start of c->raw become the end of a character that is not yet whole. */
static bool write_decoded(Copier *c, size_t *held, Error *error) {
    const char *end = c->raw + *held;
    text_clear(&c->decoded);
    if (!encoding_decode(&c->decoded, c->raw, held, c->encoding, error)) {
        return false;
    }
    memmove(c->raw, end - *held, *held);
    return write_lines(c, c->decoded.data, (size_t)c->decoded.length, error);
}

static bool refuse_archive(struct archive *archive, Error *error) {
    const char *cause = archive_error_string(archive);
    return error_input(error, "it cannot be read to its end (%s); fetch it again",
                       cause ? cause : "damaged");
}

static bool copy_member(Copier *c, Error *error) {
    size_t held = 0;
    for (bool first = true;; first = false) {
        la_ssize_t got = archive_read_data(c->archive, c->raw + held, CHUNK - held);
        if (got <= 0) {
            return got == 0 || refuse_archive(c->archive, error);
        }
        held += (size_t)got;
        c->encoding = first ? encoding_of_file(c->raw, held) : c->encoding;
        if (!(c->encoding ? write_decoded(c, &held, error) : write_lines(c, c->raw, held, error))) {
            return false;
        }
        held = c->encoding ? held : 0;
        int64_t packed = archive_filter_bytes(c->archive, -1);
        if (c->unpacked.size >
            MIN(packed * MAX_UNPACK_RATIO + UNPACK_ALLOWANCE, MAX_UNPACKED_BYTES)) {
            return error_input(error,
                               "it unpacks to more than the limit of %d times its size or "
                               "64 GB; unpack or split it first",
                               MAX_UNPACK_RATIO);
        }
    }
}

static FILE *open_temporary(void) {
    const char *folder = getenv("TMPDIR");
    int descriptor = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w+") : tmpfile();
    if (!stream && descriptor >= 0) {
        close(descriptor);
    }
    return stream;
}

static bool visit_member(Walk *walk, struct archive *archive, const char *name, bool is_named,
                         Error *error) {
    Copier *c = NULL;
    if (!MEMORY_NEW(c, 1, error)) {
        return false;
    }
    c->archive = archive;
    c->unpacked = (Unpacked){open_temporary(), 0, name, is_named ? path_name(name) : NULL};
    bool ok =
        (c->unpacked.stream || error_errno(error, ERROR_FAILED, "cannot make a temporary file")) &&
        copy_member(c, error) &&
        (fflush(c->unpacked.stream) == 0 ||
         error_errno(error, ERROR_FAILED, "cannot write a temporary file in TMPDIR")) &&
        walk->visit(walk->context, &c->unpacked, error);
    if (c->unpacked.stream) {
        fclose(c->unpacked.stream);
    }
    text_free(&c->decoded);
    free(c);
    walk->visited++;
    return ok || error_prefix(error, "%s", name);
}

/* Among many files, these are taken for tables, and the rest left alone. */
static bool looks_like_table(const char *path, bool may_be_packed) {
    static const char *const endings[] = {".csv", ".tsv", ".txt", ".gz", ".zip"};
    const char *name = path_name(path);
    const char *ending = strrchr(name, '.');
    bool matches = false;
    for (int i = 0; ending && i < (may_be_packed ? COUNT_OF(endings) : 3); i++) {
        matches |= strcasecmp(ending, endings[i]) == 0;
    }
    return matches && name[0] != '.' && strncasecmp(name, "readme", 6) != 0;
}

static bool visit_members(Walk *walk, struct archive *archive, const char *label, bool is_named,
                          Error *error) {
    struct archive_entry *entry = NULL;
    int status = 0;
    while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        const char *member = archive_entry_pathname(entry);
        bool is_whole = archive_format(archive) == ARCHIVE_FORMAT_RAW;
        Path name;
        if (!is_whole && (!member || !looks_like_table(member, false))) {
            continue;
        }
        if (!path_format(&name, error, "%s%s%s", label, is_whole ? "" : "/",
                         is_whole ? "" : member) ||
            !visit_member(walk, archive, name.text, is_named || !is_whole, error)) {
            return false;
        }
    }
    return status == ARCHIVE_EOF || refuse_archive(archive, error) ||
           error_prefix(error, "%s", label);
}

static bool visit_file(Walk *walk, const char *path, Error *error) {
    bool is_input = strcmp(path, "-") == 0;
    const char *label = is_input ? "standard input" : path;
    int descriptor = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return error_input(error, "cannot read %s (%s); check the path", path, strerror(errno));
    }
    struct archive *archive = archive_read_new();
    bool ok = archive || error_memory(error);
    if (ok) {
        archive_read_support_filter_gzip(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_format_zip(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
        ok = archive_read_open_fd(archive, descriptor, CHUNK) == ARCHIVE_OK
                 ? visit_members(walk, archive, label, !is_input, error)
                 : refuse_archive(archive, error) || error_prefix(error, "%s", label);
    }
    archive_read_free(archive);
    if (!is_input) {
        close(descriptor);
    }
    return ok;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool visit_folder(Walk *walk, const char *folder, int depth, Error *error) {
    struct dirent **entries = NULL;
    int count = depth < MAX_FOLDER_DEPTH ? scandir(folder, &entries, NULL, alphasort) : 0;
    bool ok = count >= 0 || error_errno(error, ERROR_INPUT, "cannot list %s", folder);
    for (int i = 0; i < count; i++) {
        Path path;
        const char *name = entries[i]->d_name;
        ok = ok && path_format(&path, error, "%s/%s", folder, name);
        if (ok && name[0] != '.' && entries[i]->d_type != DT_LNK && is_folder(path.text)) {
            ok = visit_folder(walk, path.text, depth + 1, error);
        } else if (ok && looks_like_table(name, true)) {
            ok = visit_file(walk, path.text, error);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool unpack_each(const char *path, UnpackVisitor *visit, void *context, Error *error) {
    Walk walk = {visit, context};
    bool ok =
        is_folder(path) ? visit_folder(&walk, path, 0, error) : visit_file(&walk, path, error);
    return ok && (walk.visited > 0 ||
                  error_input(error, "%s is empty, or holds no .csv, .tsv or .txt file", path));
}
