/* Terms to and from their names: see data/columns/column.h. */
#pragma once

#include "data/fit.h"

typedef struct TermName {
    char text[400];
} TermName;

TermName term_name(const Term *term, const Fit *fit);

/* Looks the column up in `table`, which ends with NULL. With no "@input", `input` is -1. */
bool term_parse(Term *term, const char *name, const Column *const *table, const Fit *fit);

/* The bars before a bar that the term's value there depends on. */
int term_history(const Term *term, const Fit *fit);
