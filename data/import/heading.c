#include "data/import/heading.h"

#include <ctype.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

/* A list for each Meaning. It starts with the name in `bars`, and goes on in order of rank; a *
 * matches any beginning or ending. The file holds only strings, since Python reads it too. */
static const char *const spellings[MEANING_COUNT] = {
    "",
#include "data/import/field_names.inc"
};

static void append(Heading *out, size_t *length, gunichar code) {
    bool is_word = g_unichar_isalnum(code);
    if (*length < sizeof out->text - 5 && (is_word || (*length && out->text[*length - 1] != '_'))) {
        *length += (size_t)g_unichar_to_utf8(is_word ? code : '_', out->text + *length);
    }
}

static void append_folded(Heading *out, size_t *length, gunichar code) {
    gunichar lower = g_unichar_tolower(g_unichar_toupper(code)); /* ς is σ */
    if (lower == U'ß') {
        append(out, length, 's');
        append(out, length, 's');
    } else if (lower == U'ł' || lower == U'ø' || lower == U'đ') { /* Unicode keeps their strokes */
        append(out, length, lower == U'ł' ? 'l' : lower == U'ø' ? 'o' : 'd');
    } else if (!g_unichar_ismark(lower)) {
        append(out, length, lower);
    }
}

Heading heading_fold(const char *name) {
    Heading out = {""};
    size_t length = 0;
    for (; *name; name = g_utf8_find_next_char(name, NULL)) {
        gunichar code = g_utf8_get_char_validated(name, -1);
        gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
        size_t count = g_unichar_fully_decompose(code, true, parts, COUNT_OF(parts));
        for (size_t i = 0; i < count; i++) {
            append_folded(&out, &length, parts[i]);
        }
    }
    out.text[length && out.text[length - 1] == '_' ? length - 1 : length] = '\0';
    return out;
}

static bool matches(const char *name, const char *word, size_t size) {
    if (word[0] & 0x80) { /* the table has it as it is written, with its marks */
        char written[sizeof(Heading)] = "";
        return name[0] & 0x80 && strcmp(name, heading_fold(memcpy(written, word, size)).text) == 0;
    }
    if (word[0] == '*') {
        size_t length = strlen(name);
        return length >= size && strncmp(name + length - size + 1, word + 1, size - 1) == 0;
    }
    bool is_prefix = word[size - 1] == '*';
    return *name == *word && strncmp(name, word, size - is_prefix) == 0 &&
           (is_prefix || !name[size]);
}

/* Or -1. A capital on its own is a ticker, such as C or V. */
static int rank_in(Meaning meaning, const char *folded, const char *name) {
    const char *word = spellings[meaning];
    for (int rank = 0; *word; rank++, word += *word == ' ') {
        size_t size = (size_t)(strchrnul(word, ' ') - word);
        if (matches(folded, word, size) && (size > 1 || g_ascii_islower(*name))) {
            return rank;
        }
        word += size;
    }
    return -1;
}

Sense heading_sense(const char *name) {
    Heading folded = heading_fold(name);
    const char *text = folded.text;
    text += g_ascii_isdigit(text[0]) && text[1] == '_' ? 2 : 0; /* "4. close" */
    for (Meaning meaning = MEANS_SYMBOL; meaning <= MEANS_OTHER_FIELD; meaning++) {
        int rank = rank_in(meaning, text, name);
        if (rank >= 0) {
            return (Sense){meaning, rank};
        }
    }
    return (Sense){MEANS_NOTHING, 0};
}

bool heading_is(const char *name, Meaning meaning) {
    return rank_in(meaning, heading_fold(name).text, name) >= 0;
}

bool heading_is_field_word(const char *name) {
    return strpbrk(name, "abcdefghijklmnopqrstuvwxyz") && heading_sense(name).meaning >= MEANS_OPEN;
}

Heading meaning_name(Meaning meaning) {
    Heading name = {""};
    memcpy(name.text, spellings[meaning], strcspn(spellings[meaning], " "));
    return name;
}

bool heading_may_number(Sense sense) {
    return sense.meaning == MEANS_SYMBOL && sense.rank <= heading_sense("code").rank;
}

static bool is_bar_field(const char *text, size_t size, Meaning *meaning) {
    char part[sizeof(Heading)];
    snprintf(part, sizeof part, "%.*s", (int)size, text);
    *meaning = heading_sense(part).meaning;
    return strlen(heading_fold(part).text) > 1 && *meaning >= MEANS_OPEN &&
           *meaning <= MEANS_VOLUME;
}

static void set_affix(Compound *c, const char *text, size_t size) {
    size_t lead = MIN(strspn(text, " ([_.:-"), size);
    while (size > lead && strchr(" )]_.:-", text[size - 1])) {
        size--;
    }
    snprintf(c->affix, sizeof c->affix, "%.*s", (int)(size - lead), text + lead);
}

bool heading_split(Compound *c, const char *name) {
    static const char joints[] = " ._:-([";
    size_t number = strspn(name, "0123456789");
    number += number && isalpha((unsigned char)name[number]);
    name +=
        number && number < 3 && g_str_has_prefix(name + number, ". ") ? number + 2 : 0; /* "1a. " */
    size_t length = strlen(name);
    size_t unit = strcspn(name, "(["); /* as in "NO1 Price (EUR)", but not "Adj Close (USD)" */
    bool has_unit = unit < length && !is_bar_field(name, unit, &c->meaning);
    for (size_t at = 1; at < length; at++) { /* the longest field wins: "AAPL Adj Close" */
        bool in_camel = islower((unsigned char)name[at - 1]) && isupper((unsigned char)name[at]);
        bool ends_in_unit = has_unit && at < unit && strchr(")]", name[length - 1]);
        if ((strchr(joints, name[at - 1]) || in_camel) &&
            is_bar_field(name + at, (ends_in_unit ? unit : length) - at, &c->meaning)) {
            set_affix(c, name, at);
            c->is_symbol = name[at - 1] == '.' && name[at] != ' ';
            return true;
        }
    }
    for (size_t at = length; at > 0; at--) {
        if ((at == length || strchr(joints, name[at])) && is_bar_field(name, at, &c->meaning)) {
            set_affix(c, name + at, length - at);
            c->is_symbol = false;
            return true;
        }
    }
    return false;
}
