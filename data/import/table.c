/* A stored row is a RowHead, and for each cell its kind, its number if it has one, and its text. */
#include "data/import/table.h"

#include <fcntl.h>
#include <string.h>

typedef struct RowHead {
    int64_t line, size;
    int count, filled;
} RowHead;

FILE *temporary_file(Error *error) {
    const char *folder = getenv("TMPDIR");
    int descriptor = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w+") : tmpfile();
    if (!file) {
        error_errno(error, ERROR_FAILED, "cannot make a temporary file");
    }
    return file;
}

bool spool_open(Spool *spool, int64_t limit, Error *error) {
    spool->tables = g_array_new(false, false, sizeof(Table));
    spool->texts = g_string_chunk_new(256);

    spool->limit = limit;
    spool->rows = temporary_file(error);
    return spool->rows != NULL;
}

void spool_close(Spool *spool) {
    g_array_unref(spool->tables);
    g_string_chunk_free(spool->texts);
    g_free(spool->row);
    g_clear_pointer(&spool->rows, fclose);
}

Table *spool_begin(Spool *spool, Table table) {
    table.rows = spool->rows;
    table.start = table.end = spool->size;
    g_array_append_val(spool->tables, table);
    return &g_array_index(spool->tables, Table, spool->tables->len - 1);
}

void spool_add(Spool *spool, Cell cell) {
    spool_add_sized(spool, cell.kind ? cell : (Cell){.text = ""},
                    cell.kind ? strlen(cell.text) : 0);
}

void spool_add_sized(Spool *spool, Cell cell, size_t size) {
    const char *text = cell.text;
    for (; size > 0 && g_ascii_isspace(*text); size--) {
        text++;
    }
    while (size > 0 && g_ascii_isspace(text[size - 1])) {
        size--;
    }
    CellKind kind = size ? cell.kind : CELL_MISSING;
    size_t needed = spool->used + 2 + sizeof cell.number + size;
    if (needed > spool->room) {
        spool->room = 2 * needed;
        spool->row = g_realloc(spool->row, spool->room);
    }
    char *at = spool->row + spool->used;
    *at++ = (char)kind;
    if (kind > CELL_TEXT) {
        at = mempcpy(at, &cell.number, sizeof cell.number);
    }
    at = mempcpy(at, text, size);
    *at++ = '\0';
    spool->used = (size_t)(at - spool->row);
    spool->count++;
    spool->filled += kind != CELL_MISSING;
}

bool spool_end_row(Spool *spool, int64_t line, Error *error) {
    RowHead head = {line, (int64_t)spool->used, spool->count, spool->filled};
    if (head.filled > 0) {
        fwrite_unlocked(&head, sizeof head, 1, spool->rows);
        fwrite_unlocked(spool->row, spool->used, 1, spool->rows);
        spool->size += (int64_t)sizeof head + head.size;
        g_array_index(spool->tables, Table, spool->tables->len - 1).end = spool->size;
    }
    spool->used = 0;
    spool->count = spool->filled = 0;
    spool->limit -= head.size;
    return spool->limit >= 0 ||
           error_input(error, "its cells come to more than the limit for its size; save it as CSV");
}

bool spool_check(const Spool *spool, Error *error) {
    return (fflush(spool->rows) == 0 && !ferror(spool->rows)) ||
           error_errno(error, ERROR_FAILED, "cannot use a temporary file in TMPDIR");
}

bool table_next(const Table *table, Row *row) {
    RowHead head;
    if (!row->bytes) {
        row->next = MAX(row->next, table->start);
        fseeko(table->rows, row->next, SEEK_SET);
    }
    if (row->next >= table->end || !fread_unlocked(&head, sizeof head, 1, table->rows)) {
        return false;
    }
    if (!row->bytes || head.size > row->room) {
        row->room = 2 * head.size;
        row->bytes = g_realloc(row->bytes, (gsize)row->room);
    }
    char *at = row->bytes;
    if (!fread_unlocked(at, (size_t)head.size, 1, table->rows)) {
        return false;
    }
    if (!row->cells || head.count > row->count) {
        row->cells = g_renew(Cell, row->cells, head.count);
    }
    for (Cell *cell = row->cells; cell < row->cells + head.count; cell++) {
        cell->kind = (CellKind)*at++;
        if (cell->kind > CELL_TEXT) {
            memcpy(&cell->number, at, sizeof cell->number);
            at += sizeof cell->number;
        }
        cell->text = at;
        at += strlen(at) + 1;
    }
    row->line = head.line;
    row->next += (int64_t)sizeof head + head.size;
    row->count = head.count;
    row->filled = head.filled;
    return true;
}

void row_free(Row *row) {
    g_free(row->cells);
    g_free(row->bytes);
}
