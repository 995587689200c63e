/* The sheets of an .xlsx file (ECMA-376), by GLib's parser, which expands no entities of a file's
 * own. A cell gives its stored value, and a date's format makes that a time. */
#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/text.h"
#include "data/import/number.h"
#include "data/import/readers.h"

enum { MAX_COLUMNS = 16384 };

/* What a number format shows. The bits above these count the digits that zeros pad it to. */
enum { SHOWS_DATE = 1, SHOWS_CLOCK = 2, SHOWS_DIGIT = 4 };

/* Merged cells, as pandas writes repeated symbols and fields. The first stands for them all. */
typedef struct Merge {
    int row, column, last_row, last_column;
    Cell cell;
} Merge;

typedef struct Workbook Workbook;
typedef void ElementVisitor(Workbook *w, const char *name);

struct Workbook {
    Spool *spool;
    const Zip *zip;
    bool from_1904;
    GArray *sheets;      /* a Table for each */
    GPtrArray *links;    /* the relationship of each */
    GHashTable *paths;   /* of parts, by relationship */
    GHashTable *formats; /* what each shows, by its number */
    GArray *styles;      /* the same, for each style */
    GPtrArray *strings;  /* that cells share */

    GMarkupParseContext *parser;
    ElementVisitor *start, *end;
    const char **keys, **values;
    GString *text;
    bool has_begun, in_styles, in_reading_aid, in_value, ok;
    Error *error;

    GArray *merges;
    guint next_merge;
    const Merge **covers; /* by column */
    int covered_width, row, column, shows;
    char type[12];
    bool is_formula;
};

static bool is(const char *name, const char *wanted) {
    return *name == *wanted && strcmp(name, wanted) == 0;
}

static const char *without_prefix(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const Workbook *w, const char *key) {
    for (int i = 0; w->keys[i]; i++) {
        if (is(without_prefix(w->keys[i]), key)) {
            return w->values[i];
        }
    }
    return "";
}

static char *keep(const Workbook *w, const char *text) {
    return g_string_chunk_insert(w->spool->texts, text);
}

static void on_start(GMarkupParseContext *parser, const char *name, const char **keys,
                     const char **values, void *workbook, GError **fault) {
    (void)parser, (void)fault;
    Workbook *w = workbook;
    w->keys = keys;
    w->values = values;
    if (w->ok) {
        w->start(w, without_prefix(name));
    }
}

static void on_end(GMarkupParseContext *parser, const char *name, void *workbook, GError **fault) {
    (void)parser, (void)fault;
    Workbook *w = workbook;
    if (w->ok && w->end) {
        w->end(w, without_prefix(name));
    }
}

static void on_text(GMarkupParseContext *parser, const char *text, gsize size, void *workbook,
                    GError **fault) {
    (void)parser, (void)fault;
    Workbook *w = workbook;
    g_string_append_len(w->text, text, w->in_value ? (gssize)size : 0);
}

/* With no bytes, the part has ended. */
static bool parse(void *workbook, const char *bytes, size_t size, Error *error) {
    Workbook *w = workbook;
    GError *fault = NULL;
    for (; !w->has_begun && size > 0 && *bytes != '<'; size--) { /* GLib takes no byte-order mark */
        bytes++;
    }
    w->has_begun = true;
    if (bytes ? !g_markup_parse_context_parse(w->parser, bytes, (gssize)size, &fault)
              : !g_markup_parse_context_end_parse(w->parser, &fault)) {
        w->ok = error_input(error, "its XML is damaged (%.200s); save it again", fault->message);
        g_error_free(fault);
    }
    return w->ok;
}

static bool read_part(Workbook *w, const char *path, ElementVisitor *start, ElementVisitor *end) {
    static const GMarkupParser calls = {
        .start_element = on_start, .end_element = on_end, .text = on_text};
    w->parser = g_markup_parse_context_new(&calls, G_MARKUP_TREAT_CDATA_AS_TEXT, w, NULL);
    w->start = start;
    w->end = end;
    w->has_begun = false;
    w->ok = zip_read(w->zip, path, parse, w, w->error) && parse(w, NULL, 0, w->error);
    g_markup_parse_context_free(w->parser);
    return w->ok;
}

static void start_in_workbook(Workbook *w, const char *name) {
    if (is(name, "workbookPr")) {
        w->from_1904 = is(attribute(w, "date1904"), "1") || is(attribute(w, "date1904"), "true");
    } else if (is(name, "sheet")) {
        Table sheet = {.part = keep(w, attribute(w, "name")),
                       .is_hidden = strcasestr(attribute(w, "state"), "hidden") != NULL};
        g_array_append_val(w->sheets, sheet);
        g_ptr_array_add(w->links, keep(w, attribute(w, "id")));
    } else if (is(name, "Relationship") && g_str_has_suffix(attribute(w, "Type"), "/worksheet")) {
        g_hash_table_insert(w->paths, keep(w, attribute(w, "Id")),
                            g_canonicalize_filename(attribute(w, "Target"), "/xl"));
    }
}

/* Letters in quotes or brackets, or after a backslash, are not fields; but [h] counts hours. */
static int shown_by(const char *code) {
    if (!code[strspn(code, "0")]) {
        return SHOWS_DIGIT * (int)MIN(strlen(code), 20);
    }
    int shows = g_ascii_strncasecmp(code, "[h", 2) == 0 ? SHOWS_CLOCK : 0;
    for (; *code && *code != ';'; code++) {
        shows |=
            (strchr("dDyY", *code) ? SHOWS_DATE : 0) | (strchr("hHsS", *code) ? SHOWS_CLOCK : 0);
        if (*code == '"' || *code == '[') {
            const char *end = strchr(code + 1, *code == '"' ? '"' : ']');
            if (end) {
                code = end;
            }
        } else if (strchr("\\_*", *code) && code[1]) {
            code++;
        }
    }
    return shows;
}

static int shown_by_built_in(long format) {
    if ((format >= 18 && format <= 21) || (format >= 45 && format <= 47) || format / 2 == 16) {
        return SHOWS_CLOCK;
    }
    bool is_asian = (format >= 27 && format <= 36) || (format >= 50 && format <= 58);
    bool is_date = (format >= 14 && format <= 17) || is_asian;
    return format == 22 ? SHOWS_DATE | SHOWS_CLOCK : is_date * SHOWS_DATE;
}

static void start_in_styles(Workbook *w, const char *name) {
    const char *format = attribute(w, "numFmtId");
    if (is(name, "numFmt")) {
        g_hash_table_insert(w->formats, keep(w, format), keep(w, attribute(w, "formatCode")));
    } else if (is(name, "cellXfs") || is(name, "cellStyleXfs")) {
        w->in_styles = is(name, "cellXfs");
    } else if (is(name, "xf") && w->in_styles) {
        const char *code = g_hash_table_lookup(w->formats, format);
        int shows = code ? shown_by(code) : shown_by_built_in(strtol(format, NULL, 10));
        g_array_append_val(w->styles, shows);
    }
}

/* A text may come in runs, and with a phonetic reading that is no part of it. */
static void start_in_text(Workbook *w, const char *name) {
    w->in_reading_aid |= is(name, "rPh");
    w->in_value = is(name, "v") || (is(name, "t") && !w->in_reading_aid);
}

static void end_in_text(Workbook *w, const char *name) {
    w->in_value = false;
    w->in_reading_aid &= !is(name, "rPh");
    if (is(name, "si")) {
        g_ptr_array_add(w->strings, keep(w, w->text->str));
        g_string_truncate(w->text, 0);
    }
}

/* A reference such as "B2" gives column 1 and row 2. Returns what follows it. */
static const char *read_place(int *column, int *row, const char *place) {
    for (*column = 0; g_ascii_isupper(*place) && *column <= MAX_COLUMNS; place++) {
        *column = 26 * *column + (*place - 'A' + 1);
    }
    --*column;
    *row = (int)strtol(place, (char **)&place, 10);
    return place + (*place == ':');
}

static void start_in_merges(Workbook *w, const char *name) {
    if (is(name, "mergeCell")) {
        Merge m = {0};
        read_place(&m.last_column, &m.last_row, read_place(&m.column, &m.row, attribute(w, "ref")));
        m.last_column = MIN(m.last_column, MAX_COLUMNS - 1);
        g_array_append_val(w->merges, m);
    }
}

static int compare_merges(const void *first, const void *second) {
    const Merge *a = first;
    const Merge *b = second;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row) : a->column - b->column;
}

/* If a merge starts at this cell, it covers its columns. One alone in its row is a title. */
static void start_merge(Workbook *w, Cell cell) {
    Merge *all = (Merge *)(void *)w->merges->data;
    Merge here = {.row = w->row, .column = w->column};
    guint i = w->next_merge;
    while (i < w->merges->len && compare_merges(&all[i], &here) < 0) {
        w->next_merge = ++i;
    }
    if (i == w->merges->len || compare_merges(&all[i], &here) != 0) {
        return;
    }
    bool is_title = (i == 0 || all[i - 1].row != w->row) &&
                    (i + 1 == w->merges->len || all[i + 1].row != w->row);
    all[i].cell = cell;
    all[i].cell.text = keep(w, cell.text);
    for (int c = w->column; c <= (is_title ? w->column : all[i].last_column); c++) {
        w->covers[c] = &all[i];
        w->covered_width = MAX(w->covered_width, c + 1);
    }
}

/* Adds the cells before that column, which have no value of their own. */
static void fill_to(Workbook *w, int column) {
    while (w->spool->count < column && (int64_t)w->spool->used <= w->spool->limit) {
        const Merge *merge = w->covers[w->spool->count];
        spool_add(w->spool, merge && merge->last_row >= w->row ? merge->cell : (Cell){0});
    }
}

/* Day 60 is a 29 February 1900 that never was, so the days before it count from a day later. */
static Cell time_cell(Workbook *w, double days) {
    Date zero = w->from_1904 ? (Date){1904, 1, 1} : (Date){1899, 12, days < 60 ? 31 : 30};
    Time seconds = llround(days * DAY);
    if (seconds <= DAY && !(w->shows & SHOWS_DATE)) {
        g_string_printf(w->text, "%02d:%02d:%02d", (int)(seconds / HOUR),
                        (int)(seconds % HOUR / MINUTE), (int)(seconds % MINUTE));
        return (Cell){CELL_CLOCK, w->text->str, (double)seconds};
    }
    Time time = date_to_time(zero) + seconds;
    g_string_assign(w->text, time_format(time, !(w->shows & SHOWS_CLOCK) && !(seconds % DAY)).text);
    return (Cell){CELL_TIME, w->text->str, (double)time};
}

static Cell cell_of(Workbook *w) {
    if (w->text->len == 0 || is(w->type, "e")) { /* an error, such as #DIV/0!, is no value */
        return (Cell){.text = ""};
    }
    if (is(w->type, "s")) {
        size_t index = strtoul(w->text->str, NULL, 10);
        w->ok = index < w->strings->len ||
                error_input(w->error, "row %d names a text that it lacks; save it again", w->row);
        return (Cell){.kind = CELL_TEXT, .text = w->ok ? w->strings->pdata[index] : ""};
    }
    if (*w->type && !is(w->type, "n") && !is(w->type, "b")) {
        return (Cell){.kind = CELL_TEXT, .text = w->text->str};
    }
    Cell cell = number_cell(w->text);
    if (w->shows & (SHOWS_DATE | SHOWS_CLOCK) && cell.number >= 0 && cell.number < 2e6) {
        return time_cell(w, cell.number);
    }
    while ((int)w->text->len < w->shows / SHOWS_DIGIT && cell.number >= 0) { /* a code: 000001 */
        cell.text = g_string_prepend_c(w->text, '0')->str;
    }
    return cell;
}

static void start_in_sheet(Workbook *w, const char *name) {
    start_in_text(w, name);
    w->is_formula |= is(name, "f");
    if (is(name, "row")) {
        long row = strtol(attribute(w, "r"), NULL, 10);
        w->row = (int)CLAMP(row, w->row + 1L, INT32_MAX - 1);
        w->column = -1;
    } else if (is(name, "c")) {
        int before = w->column;
        size_t style = strtoul(attribute(w, "s"), NULL, 10);
        read_place(&w->column, &(int){0}, attribute(w, "r"));
        if (w->column < 0) {
            w->column = before + 1;
        }
        w->ok = (w->column > before && w->column < MAX_COLUMNS) ||
                error_input(w->error, "row %d has its cells out of order; save it again", w->row);
        w->shows = style < w->styles->len ? g_array_index(w->styles, int, style) : 0;
        w->is_formula = false;
        g_strlcpy(w->type, attribute(w, "t"), sizeof w->type);
        g_string_truncate(w->text, 0);
    }
}

static void end_in_sheet(Workbook *w, const char *name) {
    end_in_text(w, name);
    if (is(name, "c") && w->column >= 0) {
        bool lacks_result = w->is_formula && !is(w->type, "str") && !*w->text->str;
        Cell cell = lacks_result ? (Cell){CELL_FORMULA, "=", NAN} : cell_of(w);
        if (w->is_formula && cell.kind == CELL_NUMBER && cell.number == 0) {
            cell.kind = CELL_FORMULA;
        }
        if (cell.kind) {
            fill_to(w, w->column);
            start_merge(w, cell);
            spool_add(w->spool, cell);
        }
    } else if (is(name, "row")) {
        fill_to(w, w->covered_width);
        w->ok = spool_end_row(w->spool, w->row, w->error);
    }
}

/* Merges are listed after the cells, so the sheet is read twice. */
static bool read_sheet(Workbook *w, const char *path, Table sheet) {
    g_array_set_size(w->merges, 0);
    memset((void *)w->covers, 0, (size_t)w->covered_width * sizeof(void *));
    w->next_merge = w->covered_width = w->row = 0;
    if (!read_part(w, path, start_in_merges, NULL)) {
        return false;
    }
    g_array_sort(w->merges, compare_merges);
    spool_begin(w->spool, sheet);
    return read_part(w, path, start_in_sheet, end_in_sheet) ||
           error_prefix(w->error, "the sheet %s", sheet.part);
}

static bool read_parts(Workbook *w) {
    if (!read_part(w, "xl/workbook.xml", start_in_workbook, NULL) ||
        !read_part(w, "xl/_rels/workbook.xml.rels", start_in_workbook, NULL)) {
        return false;
    }
    if (zip_has(w->zip, "xl/styles.xml")) {
        read_part(w, "xl/styles.xml", start_in_styles, NULL);
    }
    if (w->ok && zip_has(w->zip, "xl/sharedStrings.xml")) {
        read_part(w, "xl/sharedStrings.xml", start_in_text, end_in_text);
    }
    for (guint i = 0; w->ok && i < w->sheets->len; i++) {
        const char *path = g_hash_table_lookup(w->paths, w->links->pdata[i]); /* a chart has none */
        w->ok = !path || read_sheet(w, path + 1, g_array_index(w->sheets, Table, i));
    }
    return w->ok;
}

bool workbook_fits(const Zip *zip) {
    return zip_has(zip, "xl/workbook.xml");
}

bool workbook_read(Spool *spool, const Zip *zip, Error *error) {
    Workbook w = {.spool = spool,
                  .zip = zip,
                  .sheets = g_array_new(false, false, sizeof(Table)),
                  .links = g_ptr_array_new(),
                  .paths = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                  .formats = g_hash_table_new(g_str_hash, g_str_equal),
                  .styles = g_array_new(false, false, sizeof(int)),
                  .strings = g_ptr_array_new(),
                  .text = g_string_new(""),
                  .merges = g_array_new(false, false, sizeof(Merge)),
                  .covers = g_new0(const Merge *, MAX_COLUMNS),
                  .ok = true,
                  .error = error};
    bool ok = read_parts(&w);
    g_array_unref(w.sheets);
    g_ptr_array_unref(w.links);
    g_hash_table_unref(w.paths);
    g_hash_table_unref(w.formats);
    g_array_unref(w.styles);
    g_ptr_array_unref(w.strings);
    g_string_free(w.text, true);
    g_array_unref(w.merges);
    g_free((void *)w.covers);
    return ok;
}
