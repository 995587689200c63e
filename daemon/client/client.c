#include "daemon/client/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "config/service.h"

enum { TIMEOUT_SECONDS = 60 };

static size_t on_data(char *bytes, size_t size, size_t count, void *reply) {
    text_append(reply, bytes, size * count);
    return ((Text *)reply)->failed ? 0 : size * count;
}

static void append_escaped(Text *url, CURL *curl, const char *before, const char *part) {
    char *escaped = part ? curl_easy_escape(curl, part, 0) : NULL;
    if (part) {
        text_printf(url, "%s%s", before, escaped ? escaped : "");
        url->failed |= !escaped;
    }
    curl_free(escaped);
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

static bool check_status(CURL *curl, const Text *reply, Error *error) {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (status < 400) {
        return true;
    }
    json_t *refusal = json_loads(text_string(reply), 0, NULL);
    error_write(error, status == 400 || status == 404 ? ERROR_INPUT : ERROR_FAILED, "%s",
                json_text_at(refusal, "error", "tftd refused, and did not say why"));
    json_decref(refusal);
    return false;
}

bool client_fetch(Text *reply, const Arguments *arguments, Call call, Error *error) {
    const char *from_environment = getenv("TFTD_SOCKET");
    const char *socket =
        cli_text(arguments, "socket",
                 from_environment && *from_environment ? from_environment : DEFAULT_SOCKET);
    char *body = call.body ? json_dumps(call.body, 0) : NULL;
    CURL *curl = curl_easy_init();
    Text url = {.failed = !curl || (call.body && !body)};
    text_printf(&url, "http://localhost/v1/%s", call.collection);
    append_escaped(&url, curl, "/", call.name);
    append_escaped(&url, curl, "/", call.action);
    append_escaped(&url, curl, "?", call.value ? call.key : NULL);
    append_escaped(&url, curl, "=", call.value);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(call.query, key, value) {
        append_escaped(&url, curl, strchr(text_string(&url), '?') ? "&" : "?",
                       json_is_string(value) ? key : NULL);
        append_escaped(&url, curl, "=", json_string_value(value));
    }
    json_decref(call.query);
    bool ok = text_check(&url, error);
    if (ok) {
        curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket);
        curl_easy_setopt(curl, CURLOPT_URL, url.data);
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
        curl_easy_setopt(curl, CURLOPT_TIMEOUT, call.is_slow ? 0L : (long)TIMEOUT_SECONDS);
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
        curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
        if (strcmp(call.method, "POST") == 0) {
            curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body ? body : "");
        }
        CURLcode code = curl_easy_perform(curl);
        ok = code == CURLE_OK ? check_status(curl, reply, error)
                              : refuse_connection(curl, code, socket, error);
    }
    curl_easy_cleanup(curl);
    text_free(&url);
    free(body);
    json_decref(call.body);
    return ok;
}

json_t *client_call(const Arguments *arguments, Call call, Error *error) {
    Text reply = {0};
    json_t *json = NULL;
    if (client_fetch(&reply, arguments, call, error) &&
        !(json = json_loads(text_string(&reply), 0, NULL))) {
        error_set(error, "what answered at the socket is not tftd");
    }
    text_free(&reply);
    return json;
}
