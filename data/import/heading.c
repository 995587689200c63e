#include "data/import/heading.h"

#include <ctype.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

/* Each list starts with the name in `bars`, and goes on in order of rank. A * matches any ending.
 */
static const char *const spellings[MEANING_COUNT] = {
    [MEANS_SYMBOL] =
        "symbol ticker symbole simbolo instrument pair unique_id ts_code permno gvkey "
        "cusip sedol 代码 股票代码 证券代码 證券代號 代號 コード 銘柄コード 종목코드 code "
        "security asset stock coin isin ric name",
    [MEANS_TIME] =
        "time datetime date date_time timestamp datum fecha data dato gmt_time "
        "local_time open_time ts_event window_start time_* date_* *_date ds day month "
        "period start zeit hora heure ora czas uhrzeit unix unix_* ts t "
        "日期 时间 交易日期 時間 日付 日時 年月日 날짜 일자 วันที่ ngay tanggal tarih дата quarter",
    [MEANS_OPEN] = "open open_price opening px_open eroffnung eroffnungskurs erster ouverture ouv "
                   "apertura abertura otwarcie openingskoers o "
                   "开盘 开盘价 開盤 開盤價 始値 시가 mo_cua pembukaan открытие",
    [MEANS_HIGH] = "high high_price px_high hoch tageshoch hochst haut plus_haut maximo massimo "
                   "maxima hoog najwyzszy max h "
                   "最高 最高价 最高價 高値 고가 cao_nhat tertinggi макс",
    [MEANS_LOW] = "low low_price px_low tief tagestief tiefst bas plus_bas minimo minima laag "
                  "najnizszy min l "
                  "最低 最低价 最低價 安値 저가 thap_nhat terendah мин",
    [MEANS_CLOSE] =
        "close close_price close_last closing closing_price px_last schluss schlusskurs "
        "cloture fermeture cierre chiusura fechamento slot slotkoers zamkniecie price "
        "last last_price zuletzt letzter kurs dernier cours ultimo precio prezzo preco "
        "laatste koers ostatnio settle ltp c "
        "收盘 收盘价 收盤 收盤價 終値 종가 dong_cua penutupan terakhir цена закрытие",
    [MEANS_ADJ_CLOSE] = "adj_close adjclose adjusted_close close_adj adjusted adj_close_price "
                        "調整後終値 終値調整値 수정종가",
    [MEANS_VOLUME] = "volume vol volumen volumi wolumen volume_from volumefrom stuck volume_* v "
                     "成交量 成交股數 出来高 거래량 khoi_luong объем",
    [MEANS_TICK_VOLUME] = "tick_volume tickvol",
    [MEANS_OTHER_FIELD] =
        "value y return returns bid ask vwap dividends stock_splits capital_gains",
};

/* Letters with a stroke, which Unicode does not take apart. */
static gunichar without_stroke(gunichar code) {
    return code == U'ł' ? 'l' : code == U'ø' ? 'o' : code == U'đ' ? 'd' : code;
}

static void append(Heading *out, size_t *length, gunichar code) {
    bool is_word = g_unichar_isalnum(code);
    if (*length < sizeof out->text - 5 && (is_word || (*length && out->text[*length - 1] != '_'))) {
        *length += (size_t)g_unichar_to_utf8(is_word ? code : '_', out->text + *length);
    }
}

static void append_folded(Heading *out, size_t *length, gunichar code) {
    gunichar lower = without_stroke(g_unichar_tolower(g_unichar_toupper(code))); /* ς is σ */
    if (lower == U'ß') {
        append(out, length, 's');
        append(out, length, 's');
    } else if (!g_unichar_ismark(lower)) {
        append(out, length, lower);
    }
}

Heading heading_fold(const char *name) {
    Heading out = {""};
    size_t length = 0;
    while (*name) {
        gunichar code = g_utf8_get_char_validated(name, -1);
        bool is_latin1 = !g_unichar_validate(code);
        code = is_latin1 ? (unsigned char)*name : code;
        name += is_latin1 ? 1 : g_unichar_to_utf8(code, NULL);
        gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
        size_t count = g_unichar_fully_decompose(code, false, parts, COUNT_OF(parts));
        for (size_t i = 0; i < count; i++) {
            append_folded(&out, &length, parts[i]);
        }
    }
    out.text[length && out.text[length - 1] == '_' ? length - 1 : length] = '\0';
    return out;
}

static bool matches(const char *name, const char *word, size_t size) {
    size_t length = strlen(name);
    if (word[0] & 0x80) { /* the table has it as it is written, with its marks */
        char written[sizeof(Heading)] = "";
        return name[0] & 0x80 && strcmp(name, heading_fold(memcpy(written, word, size)).text) == 0;
    }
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
        number && number < 3 && text_starts_with(name + number, ". ") ? number + 2 : 0; /* "1a. " */
    size_t length = strlen(name);
    for (size_t at = 1; at < length; at++) { /* the longest field wins: "AAPL Adj Close" */
        bool in_camel = islower((unsigned char)name[at - 1]) && isupper((unsigned char)name[at]);
        if ((strchr(joints, name[at - 1]) || in_camel) &&
            is_bar_field(name + at, length - at, &c->meaning)) {
            set_affix(c, name, at);
            c->is_symbol = name[at - 1] == '.';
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
