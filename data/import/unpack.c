#include "data/import/unpack.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "data/import/packing.h"
#include "data/import/readers.h"

enum { MAX_FOLDER_DEPTH = 32, MAX_PACKING_DEPTH = 6 };

typedef struct Walk {
    const char *encoding, *remedy;
    SpoolVisitor *visit;
    void *context;
    int passed_over;
    char example[256]; /* of what was passed over */
    int64_t allowance;
    bool has_place; /* the error says where it happened */
} Walk;

/* A file, or something inside one. Of its spool, only the names are set. */
typedef struct Place {
    Walk *walk;
    Spool spool;
    int depth;
} Place;

size_t unpack_stem(const char *name) {
    static const char *const endings[] = {
        ".gz",  ".xz",  ".zst",  ".bz2",   ".zip",    ".tar", ".tgz",     ".xlsx",   ".xlsm",
        ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".txt", ".parquet", ".feather"};
    size_t length = strlen(name);
    for (int i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length > size && strncasecmp(name + length - size, endings[i], size) == 0) {
            length -= size;
            i = -1;
        }
    }
    return length;
}

static void pass_over(Walk *walk, const char *name) {
    if (walk->passed_over++ == 0) {
        g_strlcpy(walk->example, name, sizeof walk->example);
    }
}

static bool wants(void *place, const char *path) {
    const char *name = path_name(path);
    if (name[0] == '.' || g_str_has_prefix(name, "~$") || strncasecmp(name, "readme", 6) == 0) {
        return false;
    }
    if (!name[unpack_stem(name)]) {
        pass_over(((Place *)place)->walk, path);
        return false;
    }
    return true;
}

/* Names the kinds of file that users bring and that are not read, by their first bytes. */
static bool check_kind(const Zip *file, Error *error) {
    static const char unpack[] = "packed in a way that this build cannot read; unpack it first";
    static const struct {
        const char *start, *advice;
        size_t at;
    } kinds[] = {
        {"PAR1", "a Parquet file; use `python -m tftd import`"},
        {"ARROW1", "a Feather file; use `python -m tftd import`"},
        {"FEA1", "a Feather file; use `python -m tftd import`"},
        {"\xd0\xcf\x11\xe0", "an .xls workbook, or has a password; save it as .xlsx or CSV"},
        {"SQLite format 3", "a database already; try tft init --database"},
        {"<!DOCTYPE", "a web page; save its table as CSV"},
        {"<html", "a web page; save its table as CSV"},
        {"<?xml", "XML; fetch it as CSV, JSON or .xlsx"},
        {"PK\3\4", unpack},
        {"BZh9", unpack},
        {"ustar", unpack, 257},
        {"\3757zXZ", unpack},
        {"\x28\xb5\x2f\xfd", unpack},
    };
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        size_t size = strlen(kinds[i].start);
        if (file->size >= kinds[i].at + size &&
            memcmp(file->bytes + kinds[i].at, kinds[i].start, size) == 0) {
            return error_input(error, "it is %s", kinds[i].advice);
        }
    }
    return true;
}

static bool read_text(Spool *spool, FILE *file, const Walk *walk, Error *error) {
    Decoder decoder;
    rewind(file);
    bool ok = decoder_open(&decoder, file, walk->encoding, walk->remedy, error) &&
              decoder_read(&decoder, MAX_LINE_BYTES, error);
    if (ok) {
        bool is_json = json_tables_fit(decoder.text->str) || g_str_has_suffix(spool->name, ".json");
        ok = is_json ? json_tables_read(spool, &decoder, error)
                     : delimited_read(spool, &decoder, error);
    }
    decoder_close(&decoder);
    return ok;
}

static bool visit_tables(const Place *place, FILE *file, const Zip *bytes, Error *error) {
    Walk *walk = place->walk;
    Spool spool = place->spool;
    bool ok = spool_open(&spool, packing_allowance((int64_t)bytes->size), error);
    if (ok && workbook_fits(bytes)) {
        ok = workbook_read(&spool, bytes, error);
    } else if (ok) {
        ok = check_kind(bytes, error) && read_text(&spool, file, walk, error);
    }
    if (ok && spool_check(&spool, error)) {
        ok = walk->visit(walk->context, &spool, error);
        walk->has_place = !ok;
    } else {
        ok = false;
    }
    spool_close(&spool);
    return ok;
}

static bool visit_content(Place *place, FILE *file, Error *error);

static bool visit_member(void *context, const char *member, FILE *content, Error *error) {
    Place place = *(Place *)context;
    Path name;
    if (++place.depth > MAX_PACKING_DEPTH) {
        return error_input(error, "it is packed more than %d layers deep; unpack it first",
                           MAX_PACKING_DEPTH);
    }
    if (member) {
        if (!path_format(&name, error, "%s/%s", place.spool.name, member)) {
            return false;
        }
        place.spool = (Spool){.name = name.text, .file_name = path_name(member)};
    }
    return visit_content(&place, content, error);
}

static bool visit_content(Place *place, FILE *file, Error *error) {
    Walk *walk = place->walk;
    Unpacking members = {wants, visit_member, place, &walk->allowance};
    GMappedFile *map = g_mapped_file_new_from_fd(fileno(file), false, NULL);
    if (!map) {
        return error_errno(error, ERROR_FAILED, "cannot read %s", place->spool.name);
    }
    Zip bytes = {(uint8_t *)g_mapped_file_get_contents(map), g_mapped_file_get_length(map),
                 &walk->allowance};
    if (place->depth == 0) {
        walk->allowance = packing_allowance((int64_t)bytes.size);
    }
    bool is_packed = false;
    bool ok = workbook_fits(&bytes) || packing_open(&is_packed, file, &members, error);
    ok = ok && (is_packed || visit_tables(place, file, &bytes, error));
    g_mapped_file_unref(map);
    if (!ok && !walk->has_place) {
        walk->has_place = true;
        error_prefix(error, "%s", place->spool.name);
    }
    return ok;
}

/* Packings are read from their ends too, so a pipe is first copied to a file. */
static bool visit_pipe(Place *place, FILE *pipe, Error *error) {
    FILE *copy = temporary_file(error);
    if (!copy) {
        return false;
    }
    char bytes[1 << 16];
    for (size_t got = 0; ftell(copy) <= MAX_UNPACKED_BYTES && !ferror(copy) &&
                         (got = fread(bytes, 1, sizeof bytes, pipe)) > 0;) {
        fwrite(bytes, 1, got, copy);
        if (ftell(copy) == sizeof bytes && memcmp(bytes, (char[512]){0}, 512) == 0) {
            break; /* an endless device, which is no text */
        }
    }
    bool ok = !ferror(pipe) && !fflush(copy) && !ferror(copy) && ftell(copy) <= MAX_UNPACKED_BYTES;
    ok = ok ? visit_content(place, copy, error)
            : error_errno(error, ERROR_FAILED, "cannot copy %s to TMPDIR", place->spool.name);
    fclose(copy);
    return ok;
}

static bool visit_file(Walk *walk, const char *path, Error *error) {
    Place place = {walk, {.name = path, .file_name = path_name(path)}};
    FILE *file = fopen(path, "re");
    if (!file) {
        return error_input(error, "cannot read %s (%s); check the path", path, strerror(errno));
    }
    bool ok = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? visit_content(&place, file, error)
                                                        : visit_pipe(&place, file, error);
    fclose(file);
    return ok;
}

static bool visit_folder(Walk *walk, const char *folder, int depth, Error *error) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool ok = count >= 0 || error_errno(error, ERROR_INPUT, "cannot list %s", folder);
    for (int i = 0; i < count; i++) {
        Path path;
        const char *name = entries[i]->d_name;
        ok = ok && path_format(&path, error, "%s/%s", folder, name);
        bool goes_down = ok && name[0] != '.' && g_file_test(path.text, G_FILE_TEST_IS_DIR);
        if (goes_down && (entries[i]->d_type == DT_LNK || depth == MAX_FOLDER_DEPTH)) {
            pass_over(walk, path.text);
        } else if (goes_down) {
            ok = visit_folder(walk, path.text, depth + 1, error);
        } else if (ok && wants(&(Place){.walk = walk}, path.text)) {
            ok = visit_file(walk, path.text, error);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool unpack_each(const char *path, const char *encoding, const char *remedy, SpoolVisitor *visit,
                 void *context, Error *error) {
    Walk walk = {.encoding = encoding, .remedy = remedy, .visit = visit, .context = context};
    if (strcmp(path, "-") == 0) {
        return visit_pipe(&(Place){&walk, {.name = "standard input"}}, stdin, error);
    }
    bool ok = g_file_test(path, G_FILE_TEST_IS_DIR) ? visit_folder(&walk, path, 1, error)
                                                    : visit_file(&walk, path, error);
    if (ok && walk.passed_over > 0) {
        log_warning("%s: passed over %d that are not .csv, .tsv, .txt, .json or .xlsx, such as %s",
                    path, walk.passed_over, walk.example);
    }
    return ok;
}
