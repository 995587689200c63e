#include "data/import/stamp.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "data/import/heading.h"

#define EVERY_ORDER (BIT(ORDER_COUNT) - 1)

/* How the months begin in English, German, French, Spanish, Italian, Portuguese, Dutch and Polish.
 */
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

static bool is_letter(char c) {
    return isalpha((unsigned char)c) || (c & 0x80);
}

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
    for (; isdigit((unsigned char)**text) && part.digits < most; part.digits++) {
        part.value = part.value * 10 + *(*text)++ - '0';
    }
    return part;
}

bool stamp_add_clock(Stamp *stamp, const char *text) {
    size_t digits = strspn(text, "0123456789");
    bool packed = digits == 4 || digits == 6;
    int fields[3] = {0};
    int count = 0;
    do {
        text += count > 0 && !packed;
        Part part = take_number(&text, 2);
        fields[count] = part.digits == 2 || (part.digits && count == 0) ? part.value : 99;
        count++;
    } while (count < 3 && (packed ? isdigit((unsigned char)*text) != 0 : *text == ':'));
    if (count == 3 && (*text == '.' || *text == ',')) {
        text += 1 + strspn(text + 1, "0123456789");
    }
    text += strspn(text, " ");
    bool afternoon = strncasecmp(text, "pm", 2) == 0;
    if (afternoon || strncasecmp(text, "am", 2) == 0) {
        fields[0] = fields[0] > 12 ? 99 : fields[0] % 12 + 12 * afternoon;
        text += 2;
    }
    stamp->has_clock = true;
    text += strspn(text, " ");
    stamp->zone = isupper((unsigned char)*text) && strchr(text, '/') ? text : NULL;
    text = stamp->zone ? "" : text;
    stamp->has_offset = *text != '\0';
    stamp->clock = fields[0] * HOUR + fields[1] * MINUTE + fields[2];
    return count > 1 && fields[0] < 24 && fields[1] < 60 && fields[2] < 60 &&
           time_parse_offset(&stamp->offset, text);
}

static void try_order(Stamp *stamp, Order order, Part year, Part month, Part day, int this_year) {
    int last = this_year + 10;
    Date date = {year.digits == 2 ? last - (last - year.value) % 100 : year.value, month.value,
                 day.value};
    if ((year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits >= 1 &&
        day.digits <= 2 && date.year >= 1600 && date.year < 2200 && date_is_valid(date)) {
        stamp->orders |= BIT(order);
        stamp->dates[order] = date_to_time(date);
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

static void read_parts(Stamp *stamp, const Part *p, int count, int this_year) {
    const Part first_day = {1, 1};
    bool named = p[0].digits == 0 || p[1].digits == 0;
    if (count == 2 && p[0].digits + p[1].digits != 5) { /* a month: 2024-03, 03/2024, Mar 2024 */
        try_order(stamp, ORDER_YMD, p[p[1].digits == 4], p[p[1].digits != 4], first_day, this_year);
        stamp->orders *= p[0].digits == 4 || p[1].digits == 4;
    } else if (count == 3) {
        if (p[0].digits == 4 || !named) {
            try_order(stamp, ORDER_YMD, p[0], p[1], p[2], this_year);
        }
        try_order(stamp, ORDER_DMY, p[2], p[1], p[0], this_year);
        try_order(stamp, ORDER_MDY, p[2], p[0], p[1], this_year);
    }
    if (named || p[0].digits == 4 || count == 2) {
        settle(stamp);
    }
}

/* YYYYMMDD, perhaps with a clock; or else an epoch, perhaps with a fraction. */
static bool parse_digits(Stamp *stamp, const char *text, size_t digits, int this_year) {
    const char *rest = text;
    if (digits == 8 || digits == 12 || digits == 14) {
        Part parts[3];
        for (int i = 0; i < 3; i++) {
            parts[i] = take_number(&rest, i ? 2 : 4);
        }
        read_parts(stamp, parts, 3, this_year);
        rest += *rest == 'T' ? 1 : strspn(rest, " ,;-");
        if (stamp->orders && (!*rest || stamp_add_clock(stamp, rest))) {
            return true;
        }
    }
    char *end = NULL;
    *stamp = (Stamp){.is_epoch = true, .epoch = strtoll(text, &end, 10)};
    end += *end == '.' ? 1 + strspn(end + 1, "0123456789") : 0;
    return !*end && end > text && digits <= 19;
}

/* A month or a quarter, as its first day: 202403, 2024M03, 2024Q1, 2024-Q1, Q1 2024, 2024:Q1. */
static bool parse_period(Stamp *stamp, const char *text) {
    bool leads = toupper((unsigned char)text[0]) == 'Q' && isdigit((unsigned char)text[1]);
    const char *at = leads ? text + 2 + strspn(text + 2, " -/") : text;
    Part year = take_number(&at, 4);
    const char *joint = at;
    at += leads ? 0 : strspn(at, " -:");
    int letter = leads ? 'Q' : toupper((unsigned char)*at);
    at += !leads && (letter == 'Q' || letter == 'M');
    Part part = leads ? (Part){text[1] - '0', 1} : take_number(&at, 2);
    bool is_packed = at == joint + 2 && part.digits == 2;
    if (*at || year.digits != 4 || !(letter == 'Q' || letter == 'M' || is_packed)) {
        return false;
    }
    part.value = letter == 'Q' ? 3 * part.value - 2 : part.value;
    try_order(stamp, ORDER_YMD, year, part, (Part){1, 1}, 0);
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

bool stamp_parse(Stamp *stamp, const char *text, int this_year) {
    Time time = 0;
    *stamp = (Stamp){0};
    if (strlen(text) == strlen("YYYY-MM-DD") && time_parse(&time, NULL, text) &&
        strcmp(text, "1000") > 0 && strcmp(text, "2200") < 0) { /* the usual case */
        *stamp = (Stamp){EVERY_ORDER, {time, time, time}};
        return true;
    }
    if (parse_period(stamp, text)) {
        return true;
    }
    size_t digits = strspn(text, "0123456789");
    if (digits > 4 || (*text == '-' && isdigit((unsigned char)text[1]))) {
        return parse_digits(stamp, text, digits, this_year);
    }
    Part parts[3] = {0};
    int count = 0;
    stamp->dotted = digits <= 2 && text[digits] == '.';
    for (int words = 0; count < 3 && *text; words++) {
        text += words ? strspn(text, " ,./-") : 0;
        size_t size = 0;
        while (is_letter(text[size])) {
            size++;
        }
        parts[count] = size ? (Part){month_named(text, size)} : take_number(&text, 4);
        bool is_weekday = size && words == 0 && (!parts[0].value || text[size] == ',');
        text += size ? size : unit_mark(text);
        if (is_weekday && isdigit((unsigned char)*text)) {
            return false; /* the name of an era */
        }
        if (!is_weekday && !parts[count].value && !parts[count].digits) {
            return false;
        }
        count += !is_weekday;
    }
    stamp->dotted &= parts[2].digits == 4;
    read_parts(stamp, parts, count, this_year);
    bool parted = *text == ' ' || *text == 'T' || *text == ',';
    return stamp->orders &&
           (!*text || (parted && stamp_add_clock(stamp, text + 1 + strspn(text + 1, " "))));
}
