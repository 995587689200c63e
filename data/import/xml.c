#include "data/import/xml.h"

#include <glib.h>

#include "base/text.h"

typedef struct Parse {
    XmlEvents events;
    Text text;
    Error *error;
} Parse;

static const char *without_prefix(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const XmlElement *element, const char *key) {
    for (int i = 0; element->keys[i]; i++) {
        if (strcmp(without_prefix(element->keys[i]), key) == 0) {
            return element->values[i];
        }
    }
    return "";
}

static void on_start(GMarkupParseContext *parser, const char *name, const char **keys,
                     const char **values, void *parse, GError **fault) {
    (void)parser, (void)fault;
    Parse *p = parse;
    text_clear(&p->text);
    if (p->events.start && !p->error->kind) {
        p->events.start(
            p->events.context,
            &(XmlElement){.name = without_prefix(name), .keys = keys, .values = values});
    }
}

static void on_end(GMarkupParseContext *parser, const char *name, void *parse, GError **fault) {
    (void)parser, (void)fault;
    Parse *p = parse;
    if (p->events.end && !p->error->kind && text_check(&p->text, p->error)) {
        p->events.end(p->events.context, without_prefix(name), text_string(&p->text));
    }
    text_clear(&p->text);
}

static void on_text(GMarkupParseContext *parser, const char *text, gsize size, void *parse,
                    GError **fault) {
    (void)parser, (void)fault;
    text_append(&((Parse *)parse)->text, text, size);
}

bool xml_read(FILE *file, XmlEvents events, Error *error) {
    static const GMarkupParser calls = {
        .start_element = on_start, .end_element = on_end, .text = on_text};
    Parse parse = {.events = events, .error = error};
    GMarkupParseContext *parser =
        g_markup_parse_context_new(&calls, G_MARKUP_TREAT_CDATA_AS_TEXT, &parse, NULL);
    GError *fault = NULL;
    char bytes[1 << 14];
    *error = (Error){0};
    rewind(file);
    for (size_t got = 0, turn = 0;
         !fault && !error->kind && (got = fread(bytes, 1, sizeof bytes, file)) > 0; turn++) {
        size_t mark = turn == 0 && got >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        g_markup_parse_context_parse(parser, bytes + mark, (gssize)(got - mark), &fault);
    }
    if (!error->kind && (fault || !g_markup_parse_context_end_parse(parser, &fault))) {
        error_input(error, "its XML is damaged (%.200s); save it again", fault->message);
    }
    g_clear_error(&fault);
    g_markup_parse_context_free(parser);
    text_free(&parse.text);
    return !error->kind;
}
