#include "base/encoding.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/macros.h"

static bool fill(Decoder *d, Error *error) {
    d->held += fread(d->bytes + d->held, 1, sizeof d->bytes - d->held, d->file);
    return !ferror(d->file) || error_errno(error, ERROR_FAILED, "cannot read it");
}

static void drop(Decoder *d, size_t size) {
    d->held -= size;
    memmove(d->bytes, d->bytes + size, d->held);
}

static void take_mark(Decoder *d) {
    static const struct {
        const char *bytes, *encoding;
        size_t size;
    } marks[] = {
        {"\xef\xbb\xbf", "UTF-8", 3}, {"\xff\xfe\0\0", "UTF-32LE", 4},
        {"\xff\xfe", "UTF-16LE", 2},  {"\0\0\xfe\xff", "UTF-32BE", 4},
        {"\xfe\xff", "UTF-16BE", 2},
    };
    for (int i = 0; i < COUNT_OF(marks); i++) {
        if (d->held >= marks[i].size && memcmp(d->bytes, marks[i].bytes, marks[i].size) == 0) {
            d->encoding = marks[i].encoding;
            drop(d, marks[i].size);
            return;
        }
    }
}

bool decoder_open(Decoder *d, FILE *file, const char *encoding, const char *remedy, Error *error) {
    *d = (Decoder){.file = file,
                   .encoding = encoding ? encoding : "UTF-8",
                   .remedy = remedy,
                   .text = g_string_new("")};
    if (!fill(d, error)) {
        return false;
    }
    take_mark(d);
    if (strcasecmp(d->encoding, "UTF-8") == 0) {
        return true;
    }
    GIConv converter = g_iconv_open("UTF-8", d->encoding);
    if ((intptr_t)converter != -1) {
        d->converter = converter;
        return true;
    }
    if (errno != EINVAL) {
        return error_errno(error, ERROR_FAILED, "cannot convert text to UTF-8");
    }
    return error_input(error, "there is no encoding \"%.40s\"; `iconv -l` lists them", d->encoding);
}

static int64_t count_of(char wanted, const char *text, const char *end) {
    int64_t count = 0;
    for (; (text = memchr(text, wanted, (size_t)(end - text))); text++) {
        count++;
    }
    return count;
}

/* As iconv(), which takes four times as long to find that UTF-8 is UTF-8. */
static bool copy_valid(char *in, size_t *left, char **out) {
    const char *end = NULL;
    bool ok = g_utf8_validate_len(in, *left, &end);
    *out = mempcpy(*out, in, (size_t)(end - in));
    *left -= (size_t)(end - in);
    errno = *left < 4 ? EINVAL : EILSEQ;
    return ok;
}

/* With no bytes left, the converter gives up the letter that it held back for an accent. */
static bool convert(Decoder *d, Error *error) {
    char piece[sizeof d->bytes];
    char *in = d->bytes;
    char *out = piece;
    size_t left = d->held;
    size_t room = sizeof piece;
    d->ended = d->held == 0;
    bool stopped =
        d->converter ? g_iconv(d->converter, d->ended ? NULL : &in, &left, &out, &room) == (gsize)-1
                     : !copy_valid(in, &left, &out);
    bool is_faulty = stopped && (errno == EILSEQ || (errno == EINVAL && feof(d->file)));
    const char *zero = memchr(piece, 0, (size_t)(out - piece));
    d->feeds += count_of('\n', piece, zero ? zero : out);
    d->returns += count_of('\r', piece, zero ? zero : out);
    if (is_faulty || zero) {
        return error_input(error, "line %" PRId64 " is not text in %s; %s",
                           MAX(d->feeds, d->returns) + 1, d->encoding, d->remedy);
    }
    g_string_append_len(d->text, piece, out - piece);
    drop(d, d->held - left);
    return true;
}

bool decoder_read(Decoder *d, size_t size, Error *error) {
    while (d->text->len < size && !d->ended) {
        if (!fill(d, error) || !convert(d, error)) {
            return false;
        }
    }
    return true;
}

void decoder_close(Decoder *d) {
    if (d->converter) {
        g_iconv_close(d->converter);
    }
    g_string_free(d->text, true);
}
