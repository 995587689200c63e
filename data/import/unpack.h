/* Every file of tables at a path, through folders and packings, each read into a spool. */
#pragma once

#include "data/import/table.h"

typedef bool SpoolVisitor(void *context, const Spool *spool, Error *error);

/* `path` may be "-". `encoding` and `remedy` are as in base/encoding.h. What is passed over is
 * named in a warning. An error gets the name of its file, unless it is the visitor's. */
bool unpack_each(const char *path, const char *encoding, const char *remedy, SpoolVisitor *visit,
                 void *context, Error *error);

/* How much of a file's name is left without the endings of tables and packings. */
size_t unpack_stem(const char *name);
