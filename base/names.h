/* A set of strings that numbers its members 0, 1, 2... in the order they came. Start from {0}. */
#pragma once

#include <glib.h>

#include "base/json.h"

typedef struct Names {
    char **items;
    int count;
    GHashTable *numbers; /* from each item to its number plus one */
} Names;

/* The number of `name`, or -1. */
int names_find(const Names *names, const char *name);

/* The number of `name`, which is copied in if new. */
int names_add(Names *names, const char *name);

/* Renumbers the members in byte order. */
void names_sort(Names *names);

/* As a list of strings. The second is false if one is not a string, or comes twice. */
json_t *names_to_json(const Names *names);
bool names_from_json(Names *names, const json_t *list);

void names_free(Names *names);
