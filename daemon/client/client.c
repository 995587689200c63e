#include "daemon/client/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "config/service.h"

enum { TIMEOUT_SECONDS = 60 };

static size_t on_data(char *bytes, size_t size, size_t count, void *reply) {
    g_string_append_len(reply, bytes, (gssize)(size * count));
    return size * count;
}

static void append_escaped(GString *url, char before, const char *part) {
    if (part) {
        g_string_append_c(url, before);
        g_string_append_uri_escaped(url, part, NULL, false);
    }
}

static char *url_of(const Call *call) {
    GString *url = g_string_new("http://localhost/v1");
    char separator = '?';
    append_escaped(url, '/', call->collection);
    append_escaped(url, '/', call->name);
    append_escaped(url, '/', call->action);
    for (int i = 0; i < MOST_PARAMETERS; i++) {
        if (call->query[i].value) {
            append_escaped(url, separator, call->query[i].key);
            append_escaped(url, '=', call->query[i].value);
            separator = '&';
        }
    }
    return g_string_free(url, false);
}

static bool refuse_connection(CURL *curl, CURLcode code, const char *socket, Error *error) {
    long cause = 0;
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &cause);
    if (code != CURLE_COULDNT_CONNECT) {
        return error_set(error, "tftd did not answer at %s (%s); see `journalctl -u tftd`", socket,
                         curl_easy_strerror(code));
    }
    if (cause == EACCES) {
        return error_set(error, "this user may not use the socket %s; join the group that owns it",
                         socket);
    }
    return error_set(
        error,
        "no tftd is listening at %s; start one with `systemctl start tftd` or `tftd --jobs DIR "
        "--state DIR --socket PATH`, or name its socket with --socket or TFTD_SOCKET",
        socket);
}

static bool check_status(CURL *curl, const GString *reply, Error *error) {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (status < 400) {
        return true;
    }
    json_t *refusal = json_loads(reply->str, 0, NULL);
    error_write(error, status == 400 || status == 404 ? ERROR_INPUT : ERROR_FAILED, "%s",
                json_text_at(refusal, "error", "tftd refused, and did not say why"));
    json_decref(refusal);
    return false;
}

bool client_fetch(GString *reply, const Arguments *arguments, Call call, Error *error) {
    const char *from_environment = getenv("TFTD_SOCKET");
    const char *socket =
        cli_text(arguments, "socket",
                 from_environment && *from_environment ? from_environment : DEFAULT_SOCKET);
    char *body = json_dumps(call.body, 0);
    g_autofree char *url = url_of(&call);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, call.is_slow ? 0L : (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (call.is_post) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body ? body : "");
    }
    CURLcode code = curl_easy_perform(curl);
    bool ok = code == CURLE_OK ? check_status(curl, reply, error)
                               : refuse_connection(curl, code, socket, error);
    curl_easy_cleanup(curl);
    free(body);
    return ok;
}

json_t *client_call(const Arguments *arguments, Call call, Error *error) {
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!client_fetch(reply, arguments, call, error)) {
        return NULL;
    }
    json_t *json = json_loads(reply->str, 0, NULL);
    if (!json) {
        error_set(error, "what answered at the socket is not tftd");
    }
    return json;
}

bool client_show(json_t *answer, const Arguments *arguments, View *view, Error *error) {
    if (!answer) {
        return false;
    }
    bool ok = cli_flag(arguments, "json") ? json_print(answer, error) : view(answer, error);
    json_decref(answer);
    return ok;
}

const char *client_subject(const Arguments *arguments) {
    return arguments->operand_count ? arguments->operands[0] : NULL;
}
