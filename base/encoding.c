#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

const char *encoding_of_file(const char *b, size_t size) {
    if (size >= 4 && (memcmp(b, "\xff\xfe", 2) == 0 || (b[0] && !b[1] && b[2] && !b[3]))) {
        return "UTF-16LE";
    }
    if (size >= 4 && (memcmp(b, "\xfe\xff", 2) == 0 || (!b[0] && b[1] && !b[2] && b[3]))) {
        return "UTF-16BE";
    }
    return NULL;
}

bool encoding_decode(Text *out, const char *bytes, size_t *size, const char *encoding,
                     Error *error) {
    if (!encoding && text_is_utf8(bytes, *size)) {
        text_append(out, bytes, *size);
        *size = 0;
        return text_check(out, error);
    }
    iconv_t converter = iconv_open("UTF-8", encoding ? encoding : "WINDOWS-1252");
    if ((intptr_t)converter == -1) {
        return errno == EINVAL && encoding
                   ? error_input(error, "there is no encoding \"%.40s\"; `iconv -l` lists them",
                                 encoding)
                   : error_errno(error, ERROR_FAILED, "cannot convert text to UTF-8");
    }
    char *in = (char *)bytes;
    int cause = E2BIG;
    while (*size > 0 && cause == E2BIG) {
        char piece[4096];
        char *end = piece;
        size_t room = sizeof piece;
        cause = iconv(converter, &in, size, &end, &room) == (size_t)-1 ? errno : 0;
        text_append(out, piece, (size_t)(end - piece));
        if (cause == EILSEQ && !encoding) { /* one of the five bytes that mean nothing there */
            text_append(out, "?", 1);
            in++;
            --*size;
            cause = E2BIG;
        }
    }
    iconv_close(converter);
    return cause == EILSEQ
               ? error_input(
                     error,
                     "it is not %s throughout; name another with --encoding, or save it as UTF-8",
                     encoding)
               : text_check(out, error);
}
