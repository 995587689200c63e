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

bool book_open(Book *book, int64_t limit, Error *error) {
    book->tables = g_array_new(false, false, sizeof(Table));
    book->texts = g_string_chunk_new(256);

    book->limit = limit;
    book->rows = temporary_file(error);
    return book->rows != NULL;
}

void book_close(Book *book) {
    g_array_unref(book->tables);
    g_string_chunk_free(book->texts);
    g_free(book->row);
    g_clear_pointer(&book->rows, fclose);
}

Table *book_begin(Book *book, Table table) {
    table.rows = book->rows;
    table.start = table.end = book->size;
    g_array_append_val(book->tables, table);
    return &g_array_index(book->tables, Table, book->tables->len - 1);
}

void book_add(Book *book, Cell cell) {
    book_add_sized(book, cell.kind ? cell : (Cell){.text = ""}, cell.kind ? strlen(cell.text) : 0);
}

void book_add_sized(Book *book, Cell cell, size_t size) {
    const char *text = cell.text;
    for (; size > 0 && g_ascii_isspace(*text); size--) {
        text++;
    }
    while (size > 0 && g_ascii_isspace(text[size - 1])) {
        size--;
    }
    CellKind kind = size ? cell.kind : CELL_MISSING;
    size_t needed = book->used + 2 + sizeof cell.number + size;
    if (needed > book->room) {
        book->room = 2 * needed;
        book->row = g_realloc(book->row, book->room);
    }
    char *at = book->row + book->used;
    *at++ = (char)kind;
    if (kind > CELL_TEXT) {
        at = mempcpy(at, &cell.number, sizeof cell.number);
    }
    at = mempcpy(at, text, size);
    *at++ = '\0';
    book->used = (size_t)(at - book->row);
    book->count++;
    book->filled += kind != CELL_MISSING;
}

bool book_end_row(Book *book, int64_t line, Error *error) {
    RowHead head = {line, (int64_t)book->used, book->count, book->filled};
    if (head.filled > 0) {
        fwrite_unlocked(&head, sizeof head, 1, book->rows);
        fwrite_unlocked(book->row, book->used, 1, book->rows);
        book->size += (int64_t)sizeof head + head.size;
        g_array_index(book->tables, Table, book->tables->len - 1).end = book->size;
    }
    book->used = 0;
    book->count = book->filled = 0;
    book->limit -= head.size;
    return book->limit >= 0 ||
           error_input(error, "its cells come to more than the limit for its size; save it as CSV");
}

bool book_check(const Book *book, Error *error) {
    return (fflush(book->rows) == 0 && !ferror(book->rows)) ||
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
