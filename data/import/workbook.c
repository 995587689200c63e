#include "data/import/workbook.h"

#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "data/import/merges.h"
#include "data/import/packing.h"
#include "data/import/xml.h"

enum { MOST_COLUMNS = 16384, MOST_ROWS = 1 << 20 };
enum { SHOWS_DATE = 1, SHOWS_CLOCK = 2 };

typedef struct Workbook {
    FILE *archive;
    int64_t *allowance;
    Error *error;
    const char *wanted; /* the name of the part that is being read; NULL for the sheets */
    XmlEvents events;
    bool found, from_1904, in_styles, in_reading_aid;
    json_t *sheets;  /* their names, by relationship */
    json_t *files;   /* the same, by file */
    json_t *strings; /* that cells share */
    json_t *formats; /* by number: what it shows */
    json_t *styles;  /* the same, for each style */
    TableVisitor *visit;
    void *context;

    FILE *table;
    Merges merges;
    Text cell;
    char type[12];
    int64_t row, column, next_column, shows;
} Workbook;

static bool is(const char *name, const char *wanted) {
    return strcmp(name, wanted) == 0;
}

static void on_workbook(void *workbook, const XmlElement *e) {
    Workbook *w = workbook;
    if (is(e->name, "workbookPr")) {
        w->from_1904 =
            is(xml_attribute(e, "date1904"), "1") || is(xml_attribute(e, "date1904"), "true");
    } else if (is(e->name, "sheet")) {
        json_object_set_new(w->sheets, xml_attribute(e, "id"), json_text(xml_attribute(e, "name")));
    } else if (is(e->name, "Relationship") &&
               text_ends_with(xml_attribute(e, "Type"), "/worksheet")) {
        json_object_set(w->files, path_name(xml_attribute(e, "Target")),
                        json_object_get(w->sheets, xml_attribute(e, "Id")));
    }
}

/* Letters in quotes or brackets, or after a backslash, are not fields. */
static int shown_by(const char *code) {
    int shows = 0;
    for (; *code && *code != ';'; code++) {
        const char *end = *code == '"'   ? strchr(code + 1, '"')
                          : *code == '[' ? strchr(code, ']')
                                         : NULL;
        shows |= strchr("dDyY", *code) ? SHOWS_DATE : strchr("hHsS", *code) ? SHOWS_CLOCK : 0;
        code = end ? end : code + (strchr("\\_*", *code) && code[1]);
    }
    return shows;
}

static int shown_by_built_in(long format) {
    bool asian = (format >= 27 && format <= 36) || (format >= 50 && format <= 58);
    if ((format >= 18 && format <= 21) || (format >= 45 && format <= 47) || format == 32 ||
        format == 33) {
        return SHOWS_CLOCK;
    }
    return format == 22                              ? SHOWS_DATE | SHOWS_CLOCK
           : (format >= 14 && format <= 17) || asian ? SHOWS_DATE
                                                     : 0;
}

static void on_style(void *workbook, const XmlElement *e) {
    Workbook *w = workbook;
    const char *format = xml_attribute(e, "numFmtId");
    json_t *own = json_object_get(w->formats, format);
    if (is(e->name, "numFmt")) {
        json_object_set_new(w->formats, format,
                            json_integer(shown_by(xml_attribute(e, "formatCode"))));
    } else if (is(e->name, "cellXfs") || is(e->name, "cellStyleXfs")) {
        w->in_styles = is(e->name, "cellXfs");
    } else if (is(e->name, "xf") && w->in_styles) {
        json_array_append_new(w->styles,
                              own ? json_incref(own)
                                  : json_integer(shown_by_built_in(strtol(format, NULL, 10))));
    }
}

static void start_cell(Workbook *w, const XmlElement *e) {
    const char *place = xml_attribute(e, "r");
    w->column = merges_column(&place, place);
    w->column = w->column ? w->column - 1 : w->next_column;
    if (w->column < w->next_column || w->column >= MOST_COLUMNS) {
        error_input(w->error, "row %d has its cells out of order; save it again", (int)w->row);
    }
    snprintf(w->type, sizeof w->type, "%s", xml_attribute(e, "t"));
    w->shows =
        json_integer_value(json_array_get(w->styles, strtoul(xml_attribute(e, "s"), NULL, 10)));
}

static void on_start(void *workbook, const XmlElement *e) {
    Workbook *w = workbook;
    w->in_reading_aid |= is(e->name, "rPh");
    if (is(e->name, "si") || is(e->name, "c")) {
        text_clear(&w->cell);
    }
    if (w->table && is(e->name, "c")) {
        start_cell(w, e);
    } else if (w->table && is(e->name, "row")) { /* empty lines keep the rows' numbers */
        long row = strtol(xml_attribute(e, "r"), NULL, 10);
        for (w->row++; w->row < row && w->row < MOST_ROWS; w->row++) {
            putc('\n', w->table);
        }
        w->next_column = 0;
    }
}

/* Day 60 is a 29 February 1900 that never was, so the days before it count from a day later. */
static TimeText time_of(const Workbook *w, double days) {
    Date zero = w->from_1904 ? (Date){1904, 1, 1} : (Date){1899, 12, days < 60 ? 31 : 30};
    Time time = date_to_time(zero) + llround(days * DAY);
    TimeText text = time_format(time, !(w->shows & SHOWS_CLOCK) && time_of_day(time) == 0);
    if (days < 1 && !(w->shows & SHOWS_DATE)) {
        memmove(text.text, text.text + strlen("YYYY-MM-DD "), sizeof "HH:MM:SS");
    }
    return text;
}

/* The cells up to that column, of which only it has a text of its own. */
static void write_through(Workbook *w, int64_t column, const char *text) {
    int64_t before = ftell(w->table);
    for (; w->next_column <= column && ftell(w->table) - before <= *w->allowance;
         w->next_column++) {
        const char *own = w->next_column == column ? text : "";
        unpacked_cell(w->table, merges_text(&w->merges, w->row, w->next_column, own),
                      w->next_column == 0);
    }
    if ((*w->allowance -= ftell(w->table) - before) < 0) {
        error_input(w->error, "its cells come to more than the limit of %d times its size",
                    MAX_UNPACK_RATIO);
    }
}

static void on_merge(void *merges, const XmlElement *e) {
    if (is(e->name, "mergeCell")) {
        merges_note(merges, xml_attribute(e, "ref"));
    }
}

static void end_cell(Workbook *w) {
    const char *text = text_string(&w->cell);
    double number = strtod(text, NULL);
    TimeText time;
    if (*text && is(w->type, "s")) {
        text = json_string_value(json_array_get(w->strings, strtoul(text, NULL, 10)));
    } else if (*text && w->shows && (!*w->type || is(w->type, "n")) && number >= 0 &&
               number < 2e6) {
        time = time_of(w, number);
        text = time.text;
    }
    if (!text) {
        error_input(w->error, "row %d names a text that the workbook lacks; save it again",
                    (int)w->row);
        return;
    }
    if (text_check(&w->cell, w->error) && *text) {
        write_through(w, w->column, text);
    } else if (w->column == w->next_column) {
        write_through(w, w->column, "");
    }
}

static void on_end(void *workbook, const char *name, const char *text) {
    Workbook *w = workbook;
    if ((is(name, "t") && !w->in_reading_aid) || is(name, "v")) {
        text_printf(&w->cell, "%s", text);
    } else if (is(name, "rPh")) {
        w->in_reading_aid = false;
    } else if (is(name, "si") && text_check(&w->cell, w->error)) {
        json_array_append_new(w->strings, json_text(text_string(&w->cell)));
    } else if (w->table && is(name, "c")) {
        end_cell(w);
    } else if (w->table && is(name, "row")) {
        write_through(w, merges_width(&w->merges) - 1, "");
        putc('\n', w->table);
    }
}

static bool wants(void *workbook, const char *name) {
    Workbook *w = workbook;
    return w->wanted ? strcasecmp(name, w->wanted) == 0
                     : text_starts_with(name, "xl/") && json_object_get(w->files, path_name(name));
}

static bool read_member(void *workbook, const char *name, FILE *content, Error *error) {
    Workbook *w = workbook;
    w->found = true;
    if (w->wanted) {
        return xml_read(content, w->events, error);
    }
    const char *sheet = json_string_value(json_object_get(w->files, path_name(name)));
    w->row = 0;
    merges_free(&w->merges);
    if (!xml_read(content, (XmlEvents){.start = on_merge, .context = &w->merges}, error)) {
        return false;
    }
    w->table = unpacked_temporary(error);
    return w->table && unpacked_hand_over(w->table, xml_read(content, w->events, error),
                                          json_object_size(w->files) > 1 ? sheet : NULL, w->visit,
                                          w->context, error);
}

static bool read_part(Workbook *w, const char *name, XmlEvents events) {
    Members members = {
        .wants = wants, .visit = read_member, .context = w, .allowance = w->allowance};
    w->wanted = name;
    w->events = events;
    w->events.context = w;
    return packing_open(w->archive, &members, w->error);
}

bool workbook_each(bool *is_workbook, FILE *archive, int64_t *allowance, TableVisitor *visit,
                   void *context, Error *error) {
    Workbook w = {.archive = archive,
                  .allowance = allowance,
                  .error = error,
                  .sheets = json_object(),
                  .files = json_object(),
                  .strings = json_array(),
                  .formats = json_object(),
                  .styles = json_array(),
                  .visit = visit,
                  .context = context};
    XmlEvents cells = {.start = on_start, .end = on_end};
    bool ok = read_part(&w, "xl/workbook.xml", (XmlEvents){.start = on_workbook});
    *is_workbook = w.found;
    if (ok && w.found) {
        ok = read_part(&w, "xl/_rels/workbook.xml.rels", (XmlEvents){.start = on_workbook});
        ok = ok && read_part(&w, "xl/styles.xml", (XmlEvents){.start = on_style});
        ok = ok && read_part(&w, "xl/sharedStrings.xml", cells);
        ok = ok && read_part(&w, NULL, cells);
    }
    json_t *owned[] = {w.sheets, w.files, w.strings, w.formats, w.styles};
    for (size_t i = 0; i < sizeof owned / sizeof owned[0]; i++) {
        json_decref(owned[i]);
    }
    text_free(&w.cell);
    merges_free(&w.merges);
    return ok;
}
