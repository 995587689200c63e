#include "config/settings.h"

#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/file.h"
#include "base/text.h"
#include "base/zone.h"

static bool read_text(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    *(const char **)field = json_string_value(value);
    return json_string_length(value) > 0;
}

static bool read_zone(void *field, const Setting *setting, json_t *value, Error *error) {
    return read_text(field, setting, value, error) && zone_exists(json_string_value(value));
}

static bool read_flag(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    *(bool *)field = json_is_true(value);
    return json_is_boolean(value);
}

static bool read_real(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)error;
    double number = json_figure_value(value);
    *(double *)field = number;
    return number >= setting->least && number <= setting->most;
}

static bool read_integer(void *field, const Setting *setting, json_t *value, Error *error) {
    double number = 0;
    bool ok = read_real(&number, setting, value, error) && number == floor(number);
    *(int *)field = ok ? (int)number : 0;
    return ok;
}

static bool read_span(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)error;
    return json_is_string(value) && span_parse(field, json_string_value(value)) &&
           *(double *)field >= setting->least;
}

int settings_choose(const char *const *choices, const char *text) {
    for (int i = 0; text && choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            return i;
        }
    }
    return -1;
}

static bool read_choice(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)error;
    *(int *)field = settings_choose(setting->choices, json_string_value(value));
    return *(int *)field >= 0;
}

#define STRING_SCHEMA "{\"type\": \"string\", \"minLength\": 1}"

const SettingType setting_text = {read_text, "text", STRING_SCHEMA};
const SettingType setting_path = {read_text, "a path", STRING_SCHEMA};
const SettingType setting_zone = {read_zone, "a time zone such as \"America/New_York\"",
                                  STRING_SCHEMA};
const SettingType setting_flag = {read_flag, "true or false", "{\"type\": \"boolean\"}"};
const SettingType setting_integer = {read_integer, "a whole number", "{\"type\": \"integer\"}"};
const SettingType setting_real = {read_real, "a number", "{\"type\": \"number\"}"};
const SettingType setting_span = {
    read_span, "a span such as \"30s\", \"15m\", \"2h\", \"90d\" or \"2y\"",
    "{\"type\": \"string\", \"pattern\": \"^[0-9.]+(ms|s|m|h|d|w|y)$\"}"};
const SettingType setting_choice = {read_choice, "one of", "{}"};

static const Setting *find(const Setting *table, const char *key) {
    while (table->key && strcmp(table->key, key) != 0) {
        table++;
    }
    return table->key ? table : NULL;
}

static bool is_section(const Setting *table, const char *name) {
    for (; table->key; table++) {
        if (g_str_has_prefix(table->key, name) && table->key[strlen(name)] == '.') {
            return true;
        }
    }
    return false;
}

static const char *last_part(const char *key) {
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

/* A key may be misspelt, or be in the wrong section, or be a misspelt section. */
static bool refuse_key(const Setting *table, const char *key, Error *error) {
    if (is_section(table, key)) {
        return error_input(error, "%s is a section; set each of its keys, as %s.KEY=VALUE", key,
                           key);
    }
    char nearest[64] = "";
    int least = INT32_MAX;
    for (; table->key; table++) {
        char section[64];
        snprintf(section, sizeof section, "%.*s", (int)strcspn(table->key, "."), table->key);
        const char *names[] = {table->key, section, table->key};
        int distances[] = {2 * text_distance(key, table->key), 2 * text_distance(key, section),
                           2 * text_distance(last_part(key), last_part(table->key)) + 1};
        for (int i = 0; i < 3; i++) {
            if (distances[i] < least) {
                least = distances[i];
                snprintf(nearest, sizeof nearest, "%s", names[i]);
            }
        }
    }
    if (least > (int)strlen(last_part(key)) + 1) { /* over half of it would have to change */
        return error_input(error, "there is no key \"%.80s\"; the manual lists them", key);
    }
    return error_input(error, "there is no key \"%.80s\"; did you mean \"%s\"?", key, nearest);
}

static bool check_section(const Setting *table, const char *name, json_t *section, Error *error) {
    if (!json_is_object(section) && !json_is_null(section)) {
        return error_input(error, "\"%s\" must be an object, between { and }", name);
    }
    const char *member = NULL;
    json_t *value = NULL;
    json_object_foreach(section, member, value) {
        char key[160];
        snprintf(key, sizeof key, "%s.%s", name, member);
        if (!find(table, key)) {
            return refuse_key(table, key, error);
        }
    }
    return true;
}

static bool check_keys(const Setting *table, json_t *document, Error *error) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(document, name, value) {
        if (is_section(table, name)) {
            if (!check_section(table, name, value, error)) {
                return false;
            }
        } else if (!find(table, name) && strcmp(name, "$schema") != 0) {
            return refuse_key(table, name, error);
        } else if (strchr(name, '.')) {
            return error_input(error, "write \"%s\" as {\"%.*s\": {\"%s\": ...}}", name,
                               (int)strcspn(name, "."), name, last_part(name));
        }
    }
    return true;
}

static bool refuse_value(const Setting *setting, const json_t *value, Error *error) {
    Text expected = {0};
    text_printf(&expected, "%s", setting->type->expected);
    if (setting->most > setting->least) {
        text_printf(&expected, " from %.10g to %.10g", setting->least, setting->most);
    } else if (setting->least > 0) {
        text_printf(&expected, ", of at least %gs", setting->least);
    }
    for (int i = 0; setting->choices && setting->choices[i]; i++) {
        text_printf(&expected, "%s \"%s\"", i ? "," : "", setting->choices[i]);
    }
    char *given = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    error_input(error, "%s must be %s, not %.100s", setting->key, text_string(&expected),
                given ? given : "that");
    free(given);
    text_free(&expected);
    return false;
}

bool settings_put(json_t *document, const char *key, json_t *value, Error *error) {
    size_t length = strcspn(key, ".");
    if (key[length] && !json_is_object(json_object_getn(document, key, length))) {
        json_object_setn_new(document, key, length, json_object());
    }
    json_t *holder = key[length] ? json_object_getn(document, key, length) : document;
    return json_object_set_new(holder, last_part(key), value) == 0 ||
           error_input(error, "%s must be UTF-8 text", key);
}

static bool read_one(void *out, const Setting *setting, json_t *document, Error *error) {
    json_t *value = json_at(document, setting->key);
    if (!value || json_is_null(value)) {
        if (!setting->fallback) {
            return true;
        }
        value = json_loads(setting->fallback, JSON_DECODE_ANY, NULL);
        if (!settings_put(document, setting->key, value, error)) {
            return false;
        }
    }
    Error own = {0};
    if (setting->type->read((char *)out + setting->offset, setting, value, &own)) {
        return true;
    }
    *error = own;
    return own.kind ? error_prefix(error, "%s", setting->key) : refuse_value(setting, value, error);
}

bool settings_read(void *out, const Setting *table, json_t *document, Error *error) {
    bool ok = json_is_object(document)
                  ? check_keys(table, document, error)
                  : error_input(error, "it must be an object, between { and }");
    for (; ok && table->key; table++) {
        ok = read_one(out, table, document, error);
    }
    return ok;
}

static bool anchor_one(json_t *document, const Setting *setting, const char *folder, Error *error) {
    const char *name = json_text_at(document, setting->key, "");
    Path path;
    return setting->type != &setting_path || !*name ||
           (path_absolute(&path, folder, name, error) &&
            settings_put(document, setting->key, json_string_nocheck(path.text), error));
}

bool settings_anchor(json_t *document, const Setting *table, const char *folder, Error *error) {
    bool ok = true;
    for (; ok && table->key; table++) {
        ok = anchor_one(document, table, folder, error);
    }
    return ok;
}

bool settings_assign(json_t *document, const Setting *table, const char *assignment,
                     bool tuning_only, Error *error) {
    char key[96];
    size_t length = strcspn(assignment, "=");
    snprintf(key, sizeof key, "%.*s", (int)length, assignment);
    const Setting *setting = find(table, key);
    if (!assignment[length]) {
        return error_input(error, "--set %s needs a value, as in --set training.epochs=5", key);
    }
    json_t *section = !setting && !tuning_only && is_section(table, key)
                          ? json_loads(assignment + length + 1, JSON_DECODE_ANY, NULL)
                          : NULL;
    if (json_is_null(section) ||
        (json_is_object(section) && !json_is_object(json_object_get(document, key)))) {
        return settings_put(document, key, section, error); /* as in risk={} */
    }
    json_decref(section);
    if (!setting) {
        return refuse_key(table, key, error) || error_prefix(error, "--set");
    }
    if (tuning_only && !setting->tuning) {
        return error_input(error, "%s is not a tuning key; change it in the job's file", key);
    }
    const char *text = assignment + length + 1;
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!value || (setting->type->read == read_text && json_is_number(value))) {
        json_decref(value);
        value = json_text(text);
    }
    return settings_put(document, key, value, error) && anchor_one(document, setting, ".", error);
}

static json_t *schema_of(const Setting *setting) {
    json_t *schema = json_loads(setting->type->schema, 0, NULL);
    json_put(&schema, "description", json_string(setting->help));
    if (setting->fallback) {
        json_put(&schema, "default", json_loads(setting->fallback, JSON_DECODE_ANY, NULL));
    }
    if (setting->most > setting->least) {
        json_put(&schema, "minimum", json_real(setting->least));
        json_put(&schema, "maximum", json_real(setting->most));
    }
    if (setting->choices) {
        json_t *choices = json_array();
        for (const char *const *choice = setting->choices; *choice; choice++) {
            json_push(&choices, json_string(*choice));
        }
        json_put(&schema, "enum", choices);
    }
    return schema;
}

static json_t *object_schema(void) {
    return json_pack("{ss sb s{}}", "type", "object", "additionalProperties", 0, "properties");
}

json_t *settings_schema(const Setting *table, const char *title) {
    json_t *schema =
        json_pack("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#", "title", title);
    bool ok = json_object_update_new(schema, object_schema()) == 0;
    json_t *top = json_object_get(schema, "properties");
    ok = ok && json_object_set_new(top, "$schema", json_pack("{ss}", "type", "string")) == 0;
    for (; ok && table->key; table++) {
        size_t length = strcspn(table->key, ".");
        json_t *properties = top;
        if (table->key[length]) {
            if (!json_object_getn(top, table->key, length)) {
                json_object_setn_new(top, table->key, length, object_schema());
            }
            properties = json_object_get(json_object_getn(top, table->key, length), "properties");
        }
        ok = json_object_set_new(properties, last_part(table->key), schema_of(table)) == 0;
    }
    if (!ok) {
        json_decref(schema);
    }
    return ok ? schema : NULL;
}
