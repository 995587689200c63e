#include "data/import/stamp.h"

#include <string.h>

#include "base/macros.h"
#include "data/import/heading.h"
#include "data/import/number.h"

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LEAST_EPOCH 100000000

/* How months begin in English, German, French, Spanish, Italian, Portuguese, Dutch and Polish. */
static const char *const month_starts[12] = {
    "jan ene gen sty",
    "feb fev lut",
    "mar mrz maer mrt maa",
    "apr avr abr kwi",
    "may mai mag mei maj",
    "jun juin giu cze",
    "jul juil lug lip",
    "aug aou ago sie",
    "sep set wrz",
    "oct okt ott out paz",
    "nov lis",
    "dec dez dic gru",
};

typedef struct Part {
    int value, digits; /* no digits is a month's name */
} Part;

static int month_named(const char *text, size_t size) {
    char word[32] = "";
    memcpy(word, text, MIN(size, sizeof word - 1));
    Heading folded = heading_fold(word);
    for (int month = 0; month < 12; month++) {
        for (const char *start = month_starts[month]; *start; start += strspn(start, " ")) {
            size_t length = strcspn(start, " ");
            if (strncmp(folded.text, start, length) == 0) {
                return month + 1;
            }
            start += length;
        }
    }
    return 0;
}

static Part take_number(const char **text, int most) {
    Part part = {0};
    for (; g_ascii_isdigit(**text) && part.digits < most; part.digits++) {
        part.value = part.value * 10 + *(*text)++ - '0';
    }
    return part;
}

const char *stamp_zone_named(const char *text) {
    static const char *const zones[][2] = {
        {"UTC", "UTC"},
        {"GMT", "UTC"},
        {"CET", "Europe/Brussels"},
        {"CEST", "Europe/Brussels"},
        {"MEZ", "Europe/Brussels"},
        {"MESZ", "Europe/Brussels"},
        {"EET", "Europe/Athens"},
        {"EEST", "Europe/Athens"},
        {"EPT", "America/New_York"},
    };
    for (const char *at = text; *at; at++) {
        size_t size = 0;
        while (g_ascii_isalpha(at[size])) {
            size++;
        }
        for (int i = 0; i < COUNT_OF(zones) && at[size] != '+' && at[size] != '-'; i++) {
            if (strlen(zones[i][0]) == size && strncasecmp(at, zones[i][0], size) == 0) {
                return zones[i][1];
            }
        }
        at += size - (size > 0);
    }
    return NULL;
}

Season stamp_season(const char *word) {
    size_t size = strspn(word, CAPITALS);
    if (word[size] || size < 3 || size > 4 || !strchr("TZ", word[size - 1])) {
        return SEASON_UNKNOWN;
    }
    bool is_summer = word[size - 2] == 'D' || strcmp(word, "BST") == 0 ||
                     (size == 4 && word[2] == 'S' && !strchr("AN", *word)); /* AEST is standard */
    return is_summer ? SEASON_SUMMER : SEASON_WINTER;
}

/* An hour alone is a clock only before AM or PM, or as an end of an interval. */
static bool take_clock(Time *clock, const char **text, bool may_be_hour) {
    const char *at = *text;
    size_t digits = strspn(at, DIGITS);
    bool packed = digits >= 3 && digits <= 6;
    int fields[3] = {0};
    int count = 0;
    do {
        at += count > 0 && !packed;
        Part part = take_number(&at, count == 0 && packed && digits % 2 ? 1 : 2);
        fields[count] = part.digits == 2 || (part.digits && count == 0) ? part.value : 99;
        count++;
    } while (count < 3 && (packed ? g_ascii_isdigit(*at) : *at == ':'));
    if (count == 3 && (*at == '.' || *at == ',')) {
        at += 1 + strspn(at + 1, DIGITS);
    }
    const char *word = at + strspn(at, " ");
    bool afternoon = strncasecmp(word, "pm", 2) == 0;
    if (afternoon || strncasecmp(word, "am", 2) == 0) {
        fields[0] = fields[0] > 12 ? 99 : fields[0] % 12 + 12 * afternoon;
        at = word + 2;
        may_be_hour = true;
    } else if (count == 1 && *at && strchr("abAB", *at)) { /* which turn of an autumn hour */
        at++;
    }
    *text = at + strspn(at, " ");
    *clock = fields[0] * HOUR + fields[1] * MINUTE + fields[2];
    return (count > 1 || may_be_hour) && *clock <= DAY && fields[1] < 60 && fields[2] < 60;
}

/* What may follow a clock: an offset, or a zone as US/Eastern, CEST or (CET/CEST). */
static bool read_zone(Stamp *stamp, const char *text) {
    char word[sizeof stamp->zone];
    text += *text == '(';
    g_strlcpy(word, text, MIN(strcspn(text, ")") + 1, sizeof word));
    if (!*word || time_parse_offset(&stamp->offset, word)) {
        stamp->has_offset |= *word != '\0';
        return true;
    }
    memcpy(stamp->zone, word, sizeof word);
    return stamp_season(word) ||
           (g_ascii_isupper(*word) && strchr(word, '/') && !strchr(word, ' '));
}

static bool read_clock(Stamp *stamp, const char *text, bool may_be_hour) {
    stamp->has_clock = true;
    if (!take_clock(&stamp->clock, &text, may_be_hour || strchr(text, '-'))) {
        return false;
    }
    const char *rest = text + (*text == '-');
    Time end = 0;
    if (*text != '-' || !take_clock(&end, &rest, true) || (*rest && !read_zone(stamp, rest))) {
        return read_zone(stamp, text);
    }
    Time span = (end - stamp->clock + DAY) % DAY;
    stamp->may_be_interval = span > 0 && span <= 4 * HOUR;
    if (!*rest) {
        stamp->has_offset = time_parse_offset(&stamp->offset, text);
        if (!stamp->has_offset) {
            stamp->offset = 0;
        }
    }
    return stamp->has_offset || stamp->may_be_interval;
}

/* A two-digit year is in the century that ends ten years from now. */
static void try_order(Stamp *stamp, Order order, Part year, Part month, Part day) {
    Date date = {year.value, month.value, day.value};
    if (year.digits == 2) {
        int last = date_of((Time)clock_now()).year + 10;
        date.year = last - (last - year.value) % 100;
    }
    if ((year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits >= 1 &&
        day.digits <= 2 && date.year >= 1600 && date.year < 2200 && date_is_valid(date)) {
        stamp->orders |= BIT(order);
        stamp->dates[order] = date_to_time(date);
        stamp->has_short_year = year.digits == 2;
    }
}

/* A date that can be read in one way only is that date whatever the order of the file's others. */
static void settle(Stamp *stamp) {
    for (int order = 0; order < ORDER_COUNT; order++) {
        if (stamp->orders == BIT(order)) {
            stamp->dates[0] = stamp->dates[1] = stamp->dates[2] = stamp->dates[order];
            stamp->orders = EVERY_ORDER;
        }
    }
}

static void read_parts(Stamp *stamp, const Part *p, int count) {
    const Part first_day = {1, 1};
    bool named = p[0].digits == 0 || p[1].digits == 0;
    if (count == 2 && p[0].digits + p[1].digits != 5) { /* a month: 2024-03, 03/2024, Mar 2024 */
        try_order(stamp, ORDER_YMD, p[p[1].digits == 4], p[p[1].digits != 4], first_day);
        if (p[0].digits != 4 && p[1].digits != 4) {
            stamp->orders = 0;
        }
    } else if (count == 3) {
        if (p[0].digits == 4 || !named) {
            try_order(stamp, ORDER_YMD, p[0], p[1], p[2]);
        }
        try_order(stamp, ORDER_DMY, p[2], p[1], p[0]);
        try_order(stamp, ORDER_MDY, p[2], p[0], p[1]);
    }
    if (named || p[0].digits == 4 || count == 2) {
        settle(stamp);
    }
}

/* YYYYMMDD, perhaps with a clock; or else an epoch, perhaps with a fraction. */
static bool parse_digits(Stamp *stamp, const char *text, size_t digits) {
    const char *rest = text;
    if (digits == 8 || digits == 12 || digits == 14) {
        Part parts[3];
        for (int i = 0; i < 3; i++) {
            parts[i] = take_number(&rest, i ? 2 : 4);
        }
        read_parts(stamp, parts, 3);
        rest += *rest == 'T' ? 1 : strspn(rest, " ,;-");
        if (stamp->orders && (!*rest || read_clock(stamp, rest, false))) {
            return true;
        }
    }
    char *end = NULL;
    *stamp = (Stamp){.is_epoch = true, .epoch = strtoll(text, &end, 10)};
    end += *end == '.' ? 1 + strspn(end + 1, DIGITS) : 0;
    return !*end && end > text && digits <= 19;
}

/* A month or a quarter, as its first day: 202403, 2024M03, 2024Q1, 2024-Q1, Q1 2024, 2024:Q1. */
static bool parse_period(Stamp *stamp, const char *text) {
    bool leads = g_ascii_toupper(text[0]) == 'Q' && g_ascii_isdigit(text[1]);
    const char *at = leads ? text + 2 + strspn(text + 2, " -/") : text;
    Part year = take_number(&at, 4);
    const char *joint = at;
    at += leads ? 0 : strspn(at, " -:");
    int letter = leads ? 'Q' : g_ascii_toupper(*at);
    at += !leads && (letter == 'Q' || letter == 'M');
    Part part = leads ? (Part){text[1] - '0', 1} : take_number(&at, 2);
    bool is_packed = at == joint + 2 && part.digits == 2;
    if (*at || year.digits != 4 || !(letter == 'Q' || letter == 'M' || is_packed)) {
        return false;
    }
    if (letter == 'Q') {
        part.value = 3 * part.value - 2;
    }
    try_order(stamp, ORDER_YMD, year, part, (Part){1, 1});
    settle(stamp);
    return stamp->orders != 0;
}

/* The marks after a year, a month and a day in Chinese, Japanese and Korean. */
static size_t unit_mark(const char *text) {
    static const char *const marks[] = {"年", "月", "日", "년", "월", "일"};
    for (int i = 0; i < COUNT_OF(marks) && *text & 0x80; i++) {
        if (strncmp(text, marks[i], strlen(marks[i])) == 0) {
            return strlen(marks[i]);
        }
    }
    return 0;
}

static bool parse_one(Stamp *stamp, const char *text) {
    *stamp = (Stamp){0};
    if (parse_period(stamp, text)) {
        return true;
    }
    size_t digits = strspn(text, DIGITS);
    if (digits > 4 || (*text == '-' && g_ascii_isdigit(text[1]))) {
        return parse_digits(stamp, text, digits);
    }
    Part parts[3] = {0};
    int count = 0;
    stamp->dotted = digits <= 2 && text[digits] == '.';
    for (int words = 0; count < 3 && *text; words++) {
        text += words ? strspn(text, " ,./-") : 0;
        size_t size = 0;
        while (g_ascii_isalpha(text[size]) || text[size] & 0x80) {
            size++;
        }
        parts[count] = size ? (Part){month_named(text, size)} : take_number(&text, 4);
        bool is_weekday = size && words == 0 && (!parts[0].value || text[size] == ',');
        text += size ? size : unit_mark(text);
        if (is_weekday && g_ascii_isdigit(*text)) {
            return false; /* the name of an era */
        }
        if (!is_weekday && !parts[count].value && !parts[count].digits) {
            return false;
        }
        count += !is_weekday;
    }
    stamp->dotted &= parts[2].digits == 4;
    read_parts(stamp, parts, count);
    bool parted = *text == ' ' || *text == 'T' || *text == ',';
    return stamp->orders &&
           (!*text || (parted && read_clock(stamp, text + 1 + strspn(text + 1, " "), false)));
}

/* Cuts an interval in two. Returns its end, or NULL if there is none. */
static char *split_interval(char *start) {
    size_t length = strlen(start);
    char *joint = strstr(start, " - ") ? strstr(start, " - ") : strstr(start, " to ");
    char *middle = start + length / 2; /* as in ISO 8601's start/end */
    if (!joint && length > 30 && length % 2 && strchr("/-", *middle) && strchr(middle, ':') &&
        memchr(start, ':', length / 2)) {
        joint = middle;
    }
    if (!joint) {
        return NULL;
    }
    char *end = *joint == ' ' ? strchr(joint + 1, ' ') + 1 : joint + 1;
    *joint = '\0';
    return end;
}

/* The end of an interval may have the zone of both. */
static bool read_end(Stamp *start, const char *text) {
    Stamp end = {0};
    if (!(start->has_clock && read_clock(&end, text, true)) && !parse_one(&end, text)) {
        return false;
    }
    if (!start->has_offset && !*start->zone) {
        memcpy(start->zone, end.zone, sizeof end.zone);
        start->has_offset = end.has_offset && !end.offset;
    }
    return !end.is_epoch && !start->is_epoch;
}

static Stamp stamp_at(Time time, bool has_clock) {
    Time date = time_midnight(time);
    return (Stamp){EVERY_ORDER, {date, date, date}, .clock = time - date, .has_clock = has_clock};
}

bool stamp_parse(Stamp *stamp, const char *text) {
    size_t length = strlen(text);
    Time time = 0;
    if ((length == strlen("YYYY-MM-DD") || (length == 19 && text[16] == ':' && text[13] == ':')) &&
        *text > '0' && strcmp(text, "2200") < 0 && time_parse(&time, NULL, text)) { /* as usual */
        *stamp = stamp_at(time, length == 19);
        return true;
    }
    char start[PLAIN_BYTES] = "";
    bool fits = number_plain_text(start, text);
    const char *end = split_interval(start);
    return fits && parse_one(stamp, start) && (!end || read_end(stamp, end));
}

bool stamp_of_cell(Stamp *stamp, Cell cell) {
    if (cell.kind == CELL_TIME) {
        *stamp = stamp_at((Time)cell.number, strchr(cell.text, ':') != NULL);
        return true;
    }
    return cell.kind != CELL_CLOCK && stamp_parse(stamp, cell.text);
}

bool stamp_is_likely(const Stamp *stamp) {
    return !stamp->is_epoch || stamp->epoch >= LEAST_EPOCH || stamp->epoch <= -LEAST_EPOCH;
}

bool stamp_add_clock(Stamp *stamp, Cell cell) {
    if (cell.kind == CELL_CLOCK) {
        stamp->clock = (Time)cell.number;
        stamp->has_clock = true;
        return true;
    }
    char start[PLAIN_BYTES] = "";
    bool fits = number_plain_text(start, cell.text);
    const char *end = split_interval(start);
    return fits && read_clock(stamp, start, end != NULL) && (!end || read_end(stamp, end));
}
