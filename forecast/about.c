#include "forecast/about.h"

json_t *about_to_json(const About *about) {
    json_t *json = json_object();
    if (about->ancestry) {
        json_put(&json, "ancestry", json_incref(about->ancestry));
    }
    if (*about->cold_start) {
        json_put(&json, "cold_start", json_text(about->cold_start));
    }
    if (about->outcome != OUTCOME_UNKNOWN) {
        json_put(&json, "verdict", json_text(about->verdict));
        json_put(&json, "outcome", json_string(outcome_name(about->outcome)));
        json_put(&json, "data_through", json_string(time_brief(about->data_through).text));
        json_put(&json, "test_from", json_string(time_brief(about->test_from).text));
    }
    return json;
}

bool about_from_json(About *about, const json_t *json) {
    *about = (About){.outcome = outcome_named(json_text_at(json, "outcome", NULL)),
                     .ancestry = json_incref(json_at(json, "ancestry"))};
    snprintf(about->verdict, sizeof about->verdict, "%s", json_text_at(json, "verdict", ""));
    snprintf(about->cold_start, sizeof about->cold_start, "%s",
             json_text_at(json, "cold_start", ""));
    if (about->outcome == OUTCOME_UNKNOWN) {
        return json_is_object(json);
    }
    return time_parse(&about->data_through, NULL, json_text_at(json, "data_through", "")) &&
           time_parse(&about->test_from, NULL, json_text_at(json, "test_from", ""));
}
