/* Every table in a file, an archive, a workbook or a folder. What is passed over is named in a
 * warning. */
#pragma once

#include "data/import/unpacked.h"

enum { MAX_FOLDER_DEPTH = 32, MAX_PACKING_DEPTH = 6 };

/* `path` may be "-". `encoding` is that of text files, or NULL. */
bool unpack_each(const char *path, const char *encoding, UnpackVisitor *visit, void *context,
                 Error *error);

/* How much of a file's name is left without the endings of tables and packings. */
size_t unpack_stem(const char *name);
