#include "data/import/unpacked.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/memory.h"

enum { CHUNK = 1 << 16 };

typedef struct Copier {
    Unpacked *unpacked;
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
        c->unpacked->size == 0 && size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (memchr(text, 0, size)) {
        return error_input(
            error, "it is not text, or a kind of file that can be read; save it as CSV or .xlsx");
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
    c->unpacked->size += (int64_t)kept;
    return fwrite(text, 1, kept, c->unpacked->stream) == kept ||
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

FILE *unpacked_temporary(Error *error) {
    const char *folder = getenv("TMPDIR");
    int descriptor = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w+") : tmpfile();
    if (!stream && descriptor >= 0) {
        close(descriptor);
    }
    return stream || error_errno(error, ERROR_FAILED, "cannot make a temporary file") ? stream
                                                                                      : NULL;
}

static bool copy(Copier *c, FILE *text, Error *error) {
    size_t held = 0;
    rewind(text);
    for (bool first = true;; first = false) {
        size_t got = fread(c->raw + held, 1, CHUNK - held, text);
        if (got == 0) {
            return !ferror(text) || error_errno(error, ERROR_FAILED, "cannot read it");
        }
        held += got;
        c->encoding = first && !c->encoding ? encoding_of_file(c->raw, held) : c->encoding;
        if (!(c->encoding ? write_decoded(c, &held, error) : write_lines(c, c->raw, held, error))) {
            return false;
        }
        held = c->encoding ? held : 0;
    }
}

bool unpacked_copy(Unpacked *unpacked, FILE *text, const char *encoding, Error *error) {
    Copier *c = NULL;
    if (!MEMORY_NEW(c, 1, error)) {
        return false;
    }
    c->unpacked = unpacked;
    c->encoding = encoding;
    bool ok = copy(c, text, error) &&
              (fflush(unpacked->stream) == 0 ||
               error_errno(error, ERROR_FAILED, "cannot write a temporary file in TMPDIR"));
    text_free(&c->decoded);
    free(c);
    return ok;
}

void unpacked_cell(FILE *stream, const char *text, bool is_first) {
    bool quoted = strpbrk(text, "\t\r\n\"") != NULL;
    fputs(is_first ? "" : "\t", stream);
    fputs(quoted ? "\"" : "", stream);
    for (; *text; text++) {
        fwrite(*text == '"' ? "\"\"" : text, 1, *text == '"' ? 2 : 1, stream);
    }
    fputs(quoted ? "\"" : "", stream);
}

bool unpacked_hand_over(FILE *table, bool ok, const char *part, TableVisitor *visit, void *context,
                        Error *error) {
    ok = ok && ((fflush(table) == 0 && !ferror(table)) ||
                error_errno(error, ERROR_FAILED, "cannot write a temporary file in TMPDIR"));
    ok = ok && (ftell(table) == 0 || visit(context, part, table, error));
    fclose(table);
    return ok;
}
