/* CSV (RFC 4180), with whichever separator suits its first rows, and any kind of line end. */
#include <inttypes.h>
#include <string.h>

#include "data/import/readers.h"
#include "data/import/stamp.h"

enum { TRIED_ROWS = 200, TRIED_COLUMNS = 64 };

typedef struct Splitter {
    const char *at;
    char separator;
    int64_t line;
    GString *unquoted;
    bool is_unclosed; /* the text ended inside quotes */
    const char *cell; /* the last that was taken, which no zero ends */
    size_t size;
} Splitter;

static bool ends_cell(char c, char separator) {
    return c == separator || ((unsigned char)c <= '\r' && (c == '\n' || c == '\r' || !c));
}

/* A quote that neither is doubled nor ends the cell stands for itself. */
static const char *take_quoted(Splitter *s, const char *at) {
    g_string_truncate(s->unquoted, 0);
    for (; *at; at++) {
        if (*at == '"' && at[1] == '"') {
            at++;
        } else if (*at == '"' && ends_cell(at[1 + strspn(at + 1, " ")], s->separator)) {
            break;
        }
        s->line += *at == '\n';
        g_string_append_c(s->unquoted, *at);
    }
    s->is_unclosed = !*at;
    s->cell = s->unquoted->str;
    s->size = s->unquoted->len;
    return *at ? at + 1 + strspn(at + 1, " ") : at;
}

/* Returns whether the row has another. */
static bool take_cell(Splitter *s) {
    const char *at = s->at;
    while (*at == ' ') {
        at++;
    }
    if (*at == '"' || (*at == '=' && at[1] == '"')) { /* ="0700" keeps a spreadsheet's zeros */
        at = take_quoted(s, strchr(at, '"') + 1);
    } else {
        for (s->cell = at; !ends_cell(*at, s->separator); at++) {
        }
        s->size = (size_t)(at - s->cell);
    }
    s->at = at + (*at != '\0') + (*at == '\r' && at[1] == '\n');
    return *at == s->separator;
}

/* A separator does well by the times that it brings out, and then by rows of equal width. */
static int try_separator(Splitter s) {
    int times[TRIED_COLUMNS] = {0};
    int even_rows = 0;
    for (int row = 0, last_width = 0; row < TRIED_ROWS && *s.at; row++) {
        int width = 0;
        for (bool more = true; more; width++) {
            char text[100] = "";
            Stamp stamp;
            more = take_cell(&s);
            if (width < TRIED_COLUMNS && (more || width > 0) && s.size < sizeof text) {
                g_strchomp(memcpy(text, s.cell, s.size));
                times[width] += stamp_parse(&stamp, text) && stamp_is_likely(&stamp);
            }
        }
        even_rows += width > 1 && width == last_width;
        last_width = width;
    }
    int most = 0;
    for (int i = 0; i < TRIED_COLUMNS; i++) {
        most = MAX(most, times[i]);
    }
    return most * TRIED_ROWS + even_rows;
}

/* A comma may be a decimal mark, so it has to do better than the others. */
static char choose_separator(Splitter s) {
    char best = ',';
    int best_score = 0;
    for (const char *separator = "\t;|,"; *separator; separator++) {
        s.separator = *separator;
        int score = strchr(s.at, *separator) ? try_separator(s) : 0;
        if (score > best_score) {
            best_score = score;
            best = *separator;
        }
    }
    return best;
}

static bool read_row(Spool *spool, Splitter *s, Error *error) {
    const char *start = s->at;
    int64_t line = ++s->line;
    for (bool more = true; more;) {
        more = take_cell(s);
        spool_add_sized(spool, (Cell){.kind = CELL_TEXT, .text = s->cell}, s->size);
    }
    if (s->is_unclosed) {
        return error_input(error, "line %" PRId64 " opens a quote that is never closed; correct it",
                           line);
    }
    if (s->at - start > MAX_LINE_BYTES) {
        return error_input(
            error, "line %" PRId64 " is longer than the limit of %d bytes; is this a CSV file?",
            line, MAX_LINE_BYTES);
    }
    if (spool->count > MAX_CELLS) {
        return error_input(error,
                           "line %" PRId64 " has more than the limit of %d columns; split the file",
                           line, MAX_CELLS);
    }
    return spool_end_row(spool, line, error);
}

/* The text always holds more than the longest row, so no row is split between two readings. */
bool delimited_read(Spool *spool, Decoder *decoder, Error *error) {
    GString *text = decoder->text;
    Splitter s = {.at = text->str, .unquoted = g_string_new("")};
    s.separator = choose_separator(s);
    Table *table = spool_begin(spool, (Table){.separator = s.separator});
    bool ok = true;
    while (ok && (*s.at || !decoder->ended)) {
        if (!decoder->ended && text->str + text->len - s.at <= MAX_LINE_BYTES) {
            g_string_erase(text, 0, s.at - text->str);
            ok = decoder_read(decoder, (size_t)4 * MAX_LINE_BYTES, error);
            s.at = text->str;
        } else {
            ok = read_row(spool, &s, error);
            table->unended_line = s.at[-1] == '\n' || s.at[-1] == '\r' ? 0 : s.line;
        }
    }
    g_string_free(s.unquoted, true);
    return ok;
}
