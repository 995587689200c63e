#include "data/import/records.h"

#include <inttypes.h>
#include <string.h>

#include "base/encoding.h"
#include "base/memory.h"

static int is_space(unsigned char c) {
    return c == ' ';
}

bool records_open(Records *r, const Unpacked *unpacked, char separator, Error *error) {
    *r = (Records){unpacked->stream, separator};
    rewind(r->stream);
    csv_init(&r->parser, 0);
    csv_set_delim(&r->parser, (unsigned char)separator);
    csv_set_space_func(&r->parser, is_space);
    return MEMORY_NEW(r->cells, MAX_CELLS + 1, error);
}

void records_close(Records *r) {
    csv_free(&r->parser);
    text_free(&r->unquoted);
    free(r->buffer);
    free(r->cells);
    *r = (Records){0};
}

static ssize_t read_line(Records *r) {
    ssize_t size = getline(&r->buffer, &r->buffer_size, r->stream);
    r->lines_read += size > 0;
    r->bytes += size > 0 ? size : 0;
    r->unended = size > 0 && r->buffer[size - 1] != '\n';
    return size;
}

static void add_cell(Records *r, char *start, char *end) {
    while (start < end && (*start == ' ' || *start == '\t')) {
        start++;
    }
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    *end = '\0';
    r->cells[r->count] = start;
    r->count += r->count < MAX_CELLS;
}

static void split(Records *r, char *text, char *end, char separator) {
    char *start = text;
    for (char *at = text; at < end; at++) {
        if (*at == separator) {
            add_cell(r, start, at);
            start = at + 1;
        }
    }
    add_cell(r, start, end);
}

static void on_cell(void *cell, size_t size, void *records) {
    Records *r = records;
    text_append(&r->unquoted, size ? cell : "", size);
    text_append(&r->unquoted, "", 1);
}

static void on_row(int terminator, void *records) {
    (void)terminator;
    ((Records *)records)->row_ended = true;
}

/* A quoted cell may hold separators and line breaks. Rows without quotes never come here. */
static bool split_quoted(Records *r, ssize_t size, Error *error) {
    text_clear(&r->unquoted);
    r->row_ended = false;
    for (int64_t start = r->bytes; size > 0 && r->bytes - start <= MAX_LINE_BYTES;) {
        if (csv_parse(&r->parser, r->buffer, (size_t)size, on_cell, on_row, r) != (size_t)size ||
            (r->unended && csv_parse(&r->parser, "\n", 1, on_cell, on_row, r) != 1)) {
            return error_memory(error);
        }
        size = r->row_ended ? 0 : read_line(r);
    }
    if (!r->row_ended) {
        return error_input(error, "line %" PRId64 " opens a quote that is never closed; correct it",
                           r->line);
    }
    if (!r->unquoted.failed) {
        split(r, r->unquoted.data, r->unquoted.data + r->unquoted.length - 1, '\0');
    }
    return text_check(&r->unquoted, error);
}

bool records_next(Records *r, bool *ok, Error *error) {
    for (ssize_t size = 0; *ok && (size = read_line(r)) > 0;) {
        r->line = r->lines_read;
        r->count = 0;
        if (memchr(r->buffer, '"', (size_t)size)) {
            *ok = split_quoted(r, size, error);
        } else {
            split(r, r->buffer, r->buffer + size - !r->unended, r->separator);
        }
        if (r->count == MAX_CELLS) {
            *ok = error_input(error,
                              "line %" PRId64 " has more than the limit of %d columns; "
                              "split the file",
                              r->line, MAX_CELLS - 1);
        }
        for (int i = 0; *ok && i < r->count; i++) {
            if (*r->cells[i]) {
                return true;
            }
        }
    }
    *ok = *ok && (feof(r->stream) || error_errno(error, ERROR_FAILED, "cannot read it"));
    return false;
}

void cell_to_utf8(Text *out, const char *cell) {
    size_t size = strlen(cell);
    out->failed |= !encoding_decode(out, cell, &size, NULL, &(Error){0});
}
