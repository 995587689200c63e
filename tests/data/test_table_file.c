#include <glib.h>
#include <unistd.h>

#include "data/table_file.h"
#include "tests/unit.h"

static bool describe(void *text, const FileValue *v, Error *error) {
    g_string_append_printf(text, "%s|%s|%s|%g\n", v[0].missing ? "-" : v[0].text,
                           v[1].missing ? "-" : time_brief(v[1].time).text, v[2].text, v[3].number);
    return v[3].number != 13 || error_input(error, "unlucky");
}

/* The rows of the file, or else the error, must have `wanted` in them. */
static void expect(const char *content, const char *wanted) {
    static const FileColumn columns[] = {{"book", FILE_TEXT, true},
                                         {"time", FILE_TIME, true},
                                         {"symbol", FILE_TEXT},
                                         {"value", FILE_NUMBER}};
    char *path = NULL;
    Error error;
    GString *rows = g_string_new("");
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, content, -1, NULL));
    if (table_file_read(path, columns, COUNT_OF(columns), describe, rows, &error)) {
        assert_string_equal(rows->str, wanted);
    } else if (!strstr(error.message, wanted)) {
        fail_msg("%s", error.message);
    }
    unlink(path);
    g_free(path);
    g_string_free(rows, true);
}

TEST(amounts_are_read_as_spreadsheets_save_them) {
    expect("Ticker,Value (USD)\r\n0700,\"$50,000\"\r\nNA,\"($1,250)\"\r\n",
           "-|-|0700|50000\n-|-|NA|-1250\n");
    expect(
        "\ufeffPositions\n\nValue;Book;Datum;Symbol\n-1.234,50 €;A;02.01.2024;X\n7-;B;03.01.2024;Y",
        "A|2024-01-02|X|-1234.5\nB|2024-01-03|Y|-7\n");
    expect("[{\"symbol\": \"X\", \"value\": 1.081}]", "-|-|X|1.081\n");
}

TEST(no_row_is_skipped_or_guessed) {
    expect("symbol,value\nX,1\nY,\n", "line 3: it has no value");
    expect("symbol,value\nX,1\nY,lots\n", "line 3: its value, \"lots\", is not a number");
    expect("symbol,value\nX,1,000\n", "line 2: it has more cells");
    expect("symbol;value\nX;1.000\n", "decimals or thousands");
    expect("date,symbol,value\n01/02/2024,X,1\n", "which is the day");
    expect("date,symbol,value\n45364,X,1\n", "is not a date");
    expect("symbol,weight\nX,1\n", "no header with the columns symbol, value");
    expect("symbol,value\nX,13\n", "line 2: unlucky");
}

RUN_TESTS(CASE(amounts_are_read_as_spreadsheets_save_them), CASE(no_row_is_skipped_or_guessed))
