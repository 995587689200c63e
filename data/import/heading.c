#include "data/import/heading.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <utf8proc.h>

#include "base/macros.h"

/* Each list starts with the name in `bars`, and goes on in order of rank. A * matches any ending.
 */
static const char *const spellings[MEANING_COUNT] = {
    [MEANS_SYMBOL] = "symbol ticker symbole simbolo instrument pair unique_id code security asset "
                     "stock coin isin ric name",
    [MEANS_TIME] = "time datetime date date_time timestamp datum fecha data dato gmt_time "
                   "local_time open_time ts_event window_start time_* date_* *_date ds day month "
                   "period start zeit hora heure ora czas uhrzeit unix unix_* ts t",
    [MEANS_OPEN] = "open open_price opening px_open eroffnung eroffnungskurs erster ouverture ouv "
                   "apertura abertura otwarcie openingskoers o",
    [MEANS_HIGH] = "high high_price px_high hoch tageshoch hochst haut plus_haut maximo massimo "
                   "maxima hoog najwyzszy max h",
    [MEANS_LOW] = "low low_price px_low tief tagestief tiefst bas plus_bas minimo minima laag "
                  "najnizszy min l",
    [MEANS_CLOSE] =
        "close close_price close_last closing closing_price px_last schluss schlusskurs "
        "cloture fermeture cierre chiusura fechamento slot slotkoers zamkniecie price "
        "last last_price zuletzt letzter kurs dernier cours ultimo precio prezzo preco "
        "laatste koers ostatnio settle ltp c",
    [MEANS_ADJ_CLOSE] = "adj_close adjclose adjusted_close close_adj adjusted adj_close_price",
    [MEANS_VOLUME] = "volume vol volumen volumi wolumen volume_from volumefrom stuck volume_* v",
    [MEANS_TICK_VOLUME] = "tick_volume tickvol",
    [MEANS_OTHER_FIELD] =
        "value y return returns bid ask vwap dividends stock_splits capital_gains",
};

/* Letters with a stroke, which Unicode does not take apart. */
static utf8proc_int32_t without_stroke(utf8proc_int32_t code) {
    return code == U'ł' ? 'l' : code == U'ø' ? 'o' : code == U'đ' ? 'd' : code == U'ı' ? 'i' : code;
}

static void append_folded(Heading *out, size_t *length, utf8proc_int32_t code) {
    utf8proc_category_t category = utf8proc_category(code);
    bool is_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    if (*length < sizeof out->text - 5 && (is_word || (*length && out->text[*length - 1] != '_'))) {
        *length += (size_t)utf8proc_encode_char(is_word ? without_stroke(code) : '_',
                                                (utf8proc_uint8_t *)out->text + *length);
    }
}

Heading heading_fold(const char *name) {
    const utf8proc_option_t plain = UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK;
    Heading out = {""};
    size_t length = 0;
    while (*name) {
        utf8proc_int32_t code = 0;
        utf8proc_int32_t parts[8];
        utf8proc_ssize_t used = utf8proc_iterate((const utf8proc_uint8_t *)name,
                                                 (utf8proc_ssize_t)strnlen(name, 4), &code);
        code = used > 0 ? code : (unsigned char)*name; /* a byte of Latin-1 */
        name += MAX(used, 1);
        utf8proc_ssize_t count = utf8proc_decompose_char(code, parts, COUNT_OF(parts), plain, NULL);
        for (int i = 0; i < MIN(count, COUNT_OF(parts)); i++) {
            append_folded(&out, &length, parts[i]);
        }
    }
    out.text[length && out.text[length - 1] == '_' ? length - 1 : length] = '\0';
    return out;
}

static bool matches(const char *name, const char *word, size_t size) {
    size_t length = strlen(name);
    if (word[0] == '*') {
        return length >= size && strncmp(name + length - size + 1, word + 1, size - 1) == 0;
    }
    return word[size - 1] == '*' ? strncmp(name, word, size - 1) == 0
                                 : length == size && strncmp(name, word, size) == 0;
}

Sense heading_sense(const char *name) {
    Heading folded = heading_fold(name);
    const char *text = folded.text;
    text += isdigit((unsigned char)text[0]) && text[1] == '_' ? 2 : 0; /* "4. close" */
    for (Meaning meaning = MEANS_SYMBOL; meaning < MEANING_COUNT; meaning++) {
        const char *word = spellings[meaning];
        for (int rank = 0; *word; rank++, word += strspn(word, " ")) {
            size_t size = strcspn(word, " ");
            /* A capital on its own is a ticker, such as C or V. */
            if (matches(text, word, size) && (size > 1 || islower((unsigned char)name[0]))) {
                return (Sense){meaning, rank};
            }
            word += size;
        }
    }
    return (Sense){MEANS_NOTHING, 0};
}

const char *meaning_name(Meaning meaning) {
    static const char *const names[MEANING_COUNT] = {"",       "symbol",      "time",  "open",
                                                     "high",   "low",         "close", "adj_close",
                                                     "volume", "tick_volume", ""};
    return names[meaning];
}
