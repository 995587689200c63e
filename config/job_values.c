#include "config/job_values.h"

#include <glib.h>
#include <string.h>

#include "base/date.h"
#include "base/macros.h"
#include "base/sorted.h"

const char *const input_type_names[] = {"auto", "real", "category", NULL};
const char *const transform_names[] = {"none", "log", "diff", "log_diff", "shock", "return", NULL};

static bool read_input(Input *input, json_t *value, Error *error) {
    const char *type = "auto";
    const char *transform = "none";
    input->column = json_string_value(value);
    if (!input->column &&
        (json_unpack(value, "{s?s s?s s?s s?s s?i s?s !}", "column", &input->column, "type", &type,
                     "transform", &transform, "symbol", &input->symbol, "lag", &input->lag, "table",
                     &input->table) != 0 ||
         !(input->column || input->symbol) || (input->table && input->symbol))) {
        return error_input(error,
                           "an input must be a name, or an object with \"column\" or "
                           "\"symbol\" and perhaps \"table\", \"type\", \"transform\" and \"lag\"");
    }
    if (!input->column) {
        input->column = "close";
    }
    input->has_transform = json_object_get(value, "transform") != NULL;
    if (json_figure_at(value, "lag") < 0 ||
        json_figure_at(value, "lag") > (input->symbol ? MAX_LAG : 0)) {
        return error_input(error, "\"lag\" goes with \"symbol\", and is from 0 to %d", MAX_LAG);
    }
    int type_number = settings_choose(input_type_names, type);
    int transform_number = settings_choose(transform_names, transform);
    if (type_number < 0) {
        return error_input(error, "the type of %s must be \"real\" or \"category\", not \"%s\"",
                           input->column, type);
    }
    if (transform_number < 0) {
        return error_input(error,
                           "the transform of %s must be log, diff, log_diff, shock or "
                           "return, not \"%s\"",
                           input->column, transform);
    }
    input->type = type_number;
    input->transform = transform_number;
    return input->type != INPUT_CATEGORY || input->transform == TRANSFORM_NONE ||
           error_input(error, "%s is a category, so it takes no transform", input->column);
}

static bool is_same_input(const Input *a, const Input *b) {
    return g_strcmp0(a->symbol, b->symbol) == 0 && g_strcmp0(a->table, b->table) == 0 &&
           strcasecmp(a->column, b->column) == 0 && a->transform == b->transform &&
           a->lag == b->lag;
}

static bool read_inputs(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting;
    Inputs *inputs = field;
    if (json_array_size(value) > MAX_INPUTS) {
        return error_input(error, "it lists more than the limit of %d inputs", MAX_INPUTS);
    }
    inputs->given = true;
    for (; inputs->count < (int)json_array_size(value); inputs->count++) {
        Input *input = &inputs->items[inputs->count];
        if (!read_input(input, json_array_get(value, (size_t)inputs->count), error)) {
            return false;
        }
        for (const Input *other = inputs->items; other < input; other++) {
            if (is_same_input(other, input)) {
                return error_input(error, "it lists %s twice; remove one", input->column);
            }
        }
    }
    return json_is_array(value);
}

static bool read_quantiles(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    Quantiles *q = field;
    q->count = (int)MIN(json_array_size(value), MAX_JOB_QUANTILES);
    bool ok = q->count > 0 && json_figures_read(q->levels, q->count, value);
    for (int i = 0; ok && i < q->count; i++) {
        ok = q->levels[i] > (i ? q->levels[i - 1] : 0) && q->levels[i] < 1;
    }
    return ok;
}

static bool read_cut(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    Cut *cut = field;
    const char *text = json_string_value(value);
    Time start = 0;
    if (!text) {
        *cut = (Cut){CUT_SHARE, json_figure_value(value)};
        return cut->value > 0 && cut->value < 1;
    }
    if (time_parse(&start, NULL, text)) {
        *cut = (Cut){CUT_DATE, (double)start};
        return true;
    }
    cut->kind = CUT_SPAN;
    return span_parse(&cut->value, text) && cut->value > 0;
}

static bool read_dates(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting;
    *(const json_t **)field = value;
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *text = json_string_value(json_array_get(value, i));
        Time date = 0;
        bool has_clock = false;
        if (!text || !time_parse(&date, &has_clock, text) || has_clock) {
            return error_input(error, "item %zu must be a date such as \"2025-07-04\"", i + 1);
        }
    }
    return json_is_array(value);
}

static bool read_patterns(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    *(const json_t **)field = value;
    bool ok = json_is_array(value) && json_array_size(value) <= MAX_PATTERNS;
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
        ok = json_string_length(json_array_get(value, i)) > 0;
    }
    return ok;
}

static bool read_steps(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    Steps *steps = field;
    bool ok = json_array_size(value) > 0 && json_array_size(value) <= MAX_HORIZON;
    for (; ok && steps->count < (int)json_array_size(value); steps->count++) {
        json_int_t step = json_integer_value(json_array_get(value, (size_t)steps->count));
        ok = step > (steps->count ? steps->items[steps->count - 1] : 0) && step <= MAX_HORIZON;
        steps->items[steps->count] = ok ? (int)step : 0;
    }
    return ok;
}

static bool read_levels(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    Quantiles *q = field;
    q->count = (int)MIN(json_array_size(value), MAX_RISK_LEVELS);
    bool ok = q->count > 0 && json_figures_read(q->levels, q->count, value);
    sort_doubles(q->levels, ok ? q->count : 0);
    for (int i = 0; ok && i < q->count; i++) {
        ok = q->levels[i] >= 0.8 && q->levels[i] <= 0.9999 &&
             (i == 0 || q->levels[i] > q->levels[i - 1]);
    }
    return ok;
}

static bool read_baskets(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    const char *name = NULL;
    json_t *members = NULL;
    bool ok = json_is_object(value);
    *(const json_t **)field = value;
    json_object_foreach(value, name, members) {
        const char *symbol = NULL;
        json_t *weight = NULL;
        ok = ok && *name && json_object_size(members) > 0;
        json_object_foreach(members, symbol, weight) {
            ok = ok && json_is_number(weight);
        }
    }
    return ok;
}

static bool read_time_of_day(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    char whole[40];
    snprintf(whole, sizeof whole, "1970-01-01 %s%.9s", strcspn(text, ":") == 1 ? "0" : "", text);
    bool ok = !text[strspn(text, "0123456789:")] && time_parse(field, NULL, whole);
    *(Time *)field += 1;
    return ok;
}

static bool read_times_of_day(void *field, const Setting *setting, json_t *value, Error *error) {
    TimesOfDay *list = field;
    if (json_array_size(value) == 0 || json_array_size(value) > MAX_ORIGINS) {
        return false;
    }
    for (; list->count < (int)json_array_size(value); list->count++) {
        Time time = 0;
        if (!read_time_of_day(&time, setting, json_array_get(value, (size_t)list->count), error)) {
            return false;
        }
        int at = list->count;
        for (; at > 0 && list->times[at - 1] >= time; at--) {
            list->times[at] = list->times[at - 1];
        }
        list->times[at] = time - 1;
    }
    return true;
}

static bool read_dates_by_symbol(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    const char *symbol = NULL;
    json_t *dates = NULL;
    *(const json_t **)field = value;
    json_object_foreach(value, symbol, dates) {
        for (size_t i = 0; i < json_array_size(dates); i++) {
            const char *text = json_string_value(json_array_get(dates, i));
            if (!text || !time_parse(&(Time){0}, NULL, text)) {
                return false;
            }
        }
        if (!json_is_array(dates)) {
            return false;
        }
    }
    return json_is_object(value);
}

static int take_day(const char **text) {
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    *text += strspn(*text, " ");
    size_t length = strcspn(*text, " ,-");
    for (int day = 0; day < COUNT_OF(names); day++) {
        if (length >= 3 && strncasecmp(*text, names[day], length) == 0) {
            *text += length + strspn(*text + length, " ");
            return day;
        }
    }
    return -1;
}

static bool read_days(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    for (const char *text = json_string_value(value); text; text++) {
        int first = take_day(&text);
        int last = first;
        if (*text == '-') {
            text++;
            last = take_day(&text);
        }
        if (first < 0 || last < 0) {
            return false;
        }
        for (int i = 0; i <= (last - first + 7) % 7; i++) {
            *(unsigned *)field |= BIT((first + i) % 7);
        }
        if (*text != ',') {
            return !*text;
        }
    }
    return false;
}

const SettingType setting_inputs = {
    read_inputs, "a list of inputs, between [ and ]",
    "{\"type\": \"array\", \"items\": {\"oneOf\": [{\"type\": \"string\"}, {\"type\": \"object\","
    " \"anyOf\": [{\"required\": [\"column\"]}, {\"required\": [\"symbol\"]}],"
    " \"additionalProperties\": false, \"properties\": {\"symbol\": {\"type\": \"string\"},"
    " \"table\": {\"type\": \"string\"},"
    " \"lag\": {\"type\": \"integer\", \"minimum\": 0, \"maximum\": 1000},"
    " \"column\": {\"type\": \"string\"}, \"type\": {\"enum\": [\"auto\", \"real\", \"category\"]},"
    " \"transform\": {\"enum\":"
    " [\"none\", \"log\", \"diff\", \"log_diff\", \"shock\", \"return\"]}}}]}}"};
const SettingType setting_quantiles = {
    read_quantiles, "a rising list of at most 99 numbers between 0 and 1",
    "{\"type\": \"array\", \"minItems\": 1, \"maxItems\": 99,"
    " \"items\": {\"type\": \"number\", \"exclusiveMinimum\": 0, \"exclusiveMaximum\": 1}}"};
const SettingType setting_cut = {
    read_cut, "a start date (\"2018-01-01\"), a share of the dates (0.15) or a span (\"2y\")",
    "{\"type\": [\"string\", \"number\"]}"};
const SettingType setting_dates = {
    read_dates, "a list of dates, between [ and ]",
    "{\"type\": \"array\", \"items\": {\"type\": \"string\", \"format\": \"date\"}}"};
const SettingType setting_patterns = {
    read_patterns, "a list of symbols or patterns, such as [\"SPY\", \"XL*\"]",
    "{\"type\": \"array\", \"items\": {\"type\": \"string\", \"minLength\": 1}}"};
const SettingType setting_time_of_day = {read_time_of_day, "a time of day such as \"18:30\"",
                                         "{\"type\": \"string\"}"};
const SettingType setting_days = {read_days, "days such as \"mon-fri\" or \"mon,wed,sat\"",
                                  "{\"type\": \"string\"}"};
const SettingType setting_steps = {
    read_steps, "a rising list of steps, such as [1, 10]",
    "{\"type\": \"array\", \"minItems\": 1, \"items\": {\"type\": \"integer\", \"minimum\": 1}}"};
const SettingType setting_levels = {
    read_levels, "a list of at most 8 different levels from 0.8 to 0.9999, such as [0.99, 0.975]",
    "{\"type\": \"array\", \"minItems\": 1, \"maxItems\": 8,"
    " \"items\": {\"type\": \"number\", \"minimum\": 0.8, \"maximum\": 0.9999}}"};
const SettingType setting_baskets = {
    read_baskets, "like {\"book\": {\"SPY\": 0.6, \"TLT\": 0.4}}",
    "{\"type\": \"object\", \"additionalProperties\": {\"type\": \"object\", \"minProperties\": 1,"
    " \"additionalProperties\": {\"type\": \"number\"}}}"};

const SettingType setting_times_of_day = {
    read_times_of_day, "a list of at most 288 times of day, such as [\"23:00\"]",
    "{\"type\": \"array\", \"minItems\": 1, \"maxItems\": 288, \"items\": {\"type\": \"string\"}}"};

const SettingType setting_dates_by_symbol = {
    read_dates_by_symbol, "like {\"NFLX\": [\"2022-04-20\"]}",
    "{\"type\": \"object\", \"additionalProperties\": {\"type\": \"array\","
    " \"items\": {\"type\": \"string\"}}}"};
