#include "data/import/unpack.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "data/import/json_tables.h"
#include "data/import/packing.h"
#include "data/import/workbook.h"

typedef struct Walk {
    const char *encoding;
    UnpackVisitor *visit;
    void *context;
    int64_t visited, passed_over;
    char example[256]; /* of what was passed over */
    int64_t allowance;
    bool has_place; /* the error says where it happened */
} Walk;

/* A file, or something inside one. */
typedef struct Place {
    Walk *walk;
    const char *name, *file_name;
    int depth;
    bool is_member; /* of a folder or an archive */
} Place;

static const char *const endings[] = {".csv",    ".tsv",  ".txt",  ".json", ".jsonl",
                                      ".ndjson", ".xlsx", ".xlsm", ".gz",   ".xz",
                                      ".zst",    ".bz2",  ".zip",  ".tar",  ".tgz"};

static size_t ending_of(const char *name, size_t length) {
    for (int i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length > size && strncasecmp(name + length - size, endings[i], size) == 0) {
            return size;
        }
    }
    return 0;
}

size_t unpack_stem(const char *name) {
    size_t length = strlen(name);
    for (size_t size = 0; (size = ending_of(name, length)) > 0;) {
        length -= size;
    }
    return length;
}

static void pass_over(Walk *walk, const char *name) {
    if (walk->passed_over++ == 0) {
        snprintf(walk->example, sizeof walk->example, "%.255s", name);
    }
}

static bool wants(void *place, const char *path) {
    const char *name = path_name(path);
    if (name[0] == '.' || text_starts_with(name, "~$") || strncasecmp(name, "readme", 6) == 0) {
        return false;
    }
    bool wanted = ending_of(name, strlen(name)) > 0;
    if (!wanted) {
        pass_over(((Place *)place)->walk, path);
    }
    return wanted;
}

static bool with_place(bool ok, Walk *walk, const char *name, Error *error) {
    if (!ok && !walk->has_place) {
        walk->has_place = true;
        error_prefix(error, "%s", name);
    }
    return ok;
}

/* A TableVisitor, for the sheets of a workbook and the lists of a JSON file. */
static bool visit_part(void *context, const char *part, FILE *table, Error *error) {
    const Place *place = context;
    Path name;
    Unpacked unpacked = {.stream = table,
                         .size = ftell(table),
                         .name = name.text,
                         .file_name = part ? part : place->file_name,
                         .may_be_other = part || place->is_member};
    if (!path_format(&name, error, "%s%s%s", place->name, part ? "/" : "", part ? part : "")) {
        return false;
    }
    int64_t year = 0;
    if (part && text_to_integer(&year, part) && year >= 1900 && year < 2100) {
        log_warning("%s is taken as the symbol %s; if it is a year, name the symbol with --symbol",
                    name.text, part);
    }
    place->walk->visited++;
    return with_place(place->walk->visit(place->walk->context, &unpacked, error), place->walk,
                      name.text, error);
}

static bool visit_text(Place *place, FILE *file, Error *error) {
    Walk *walk = place->walk;
    Unpacked unpacked = {
        .stream = unpacked_temporary(error), .name = place->name, .file_name = place->file_name};
    if (!unpacked.stream) {
        return false;
    }
    int64_t before = walk->visited;
    bool ok = unpacked_copy(&unpacked, file, walk->encoding, error);
    if (ok && json_tables_fit(unpacked.stream)) {
        ok = json_tables_each(&unpacked, visit_part, place, error);
        ok = ok &&
             (walk->visited > before || place->is_member ||
              error_input(error, "its JSON holds no list of records or candles; save it as CSV"));
    } else if (ok && unpacked.size > 0) {
        walk->visited++;
        ok = walk->visit(walk->context, &unpacked, error);
    }
    if (walk->visited == before) {
        pass_over(walk, place->name);
    }
    fclose(unpacked.stream);
    return ok;
}

static bool visit_content(Place *place, FILE *file, Error *error);

static bool visit_member(void *context, const char *member, FILE *content, Error *error) {
    const Place *outer = context;
    Place place = *outer;
    Path name;
    if (++place.depth > MAX_PACKING_DEPTH) {
        return error_input(error, "it is packed more than %d layers deep; unpack it first",
                           MAX_PACKING_DEPTH);
    }
    if (member) {
        if (!path_format(&name, error, "%s/%s", outer->name, member)) {
            return false;
        }
        place = (Place){.walk = outer->walk,
                        .name = name.text,
                        .file_name = path_name(member),
                        .depth = place.depth,
                        .is_member = true};
    }
    return visit_content(&place, content, error);
}

static bool visit_content(Place *place, FILE *file, Error *error) {
    Walk *walk = place->walk;
    Packing packing = packing_of(file);
    Members members = {
        .wants = wants, .visit = visit_member, .context = place, .allowance = &walk->allowance};
    bool is_workbook = false;
    bool ok = packing != PACKING_ARCHIVE ||
              workbook_each(&is_workbook, file, &walk->allowance, visit_part, place, error);
    if (ok && !is_workbook) {
        ok = packing == PACKING_NONE ? visit_text(place, file, error)
                                     : packing_open(file, &members, error);
    }
    return with_place(ok, walk, place->name, error);
}

/* Packings are read from their ends too, so a pipe is first copied to a file. */
static FILE *copy_of(FILE *pipe, Error *error) {
    FILE *copy = unpacked_temporary(error);
    char bytes[1 << 16];
    size_t got = 0;
    while (copy && ftell(copy) <= MAX_UNPACKED_BYTES &&
           (got = fread(bytes, 1, sizeof bytes, pipe)) > 0 && fwrite(bytes, 1, got, copy) == got) {
        if (ftell(copy) <= (long)sizeof bytes && !memcmp(bytes, (char[512]){0}, 512)) {
            break; /* an endless device, which is no text */
        }
    }
    if (copy &&
        (ferror(pipe) || fflush(copy) != 0 || ferror(copy) || ftell(copy) > MAX_UNPACKED_BYTES)) {
        error_errno(error, ERROR_FAILED, "cannot copy it to a temporary file in TMPDIR");
        fclose(copy);
        return NULL;
    }
    return copy;
}

static bool visit_file(Walk *walk, const char *path, bool is_member, Error *error) {
    bool is_input = strcmp(path, "-") == 0;
    Place place = {.walk = walk,
                   .name = is_input ? "standard input" : path,
                   .file_name = is_input ? NULL : path_name(path),
                   .is_member = is_member};
    FILE *opened = is_input ? stdin : fopen(path, "re");
    struct stat status = {0};
    if (!opened) {
        return error_input(error, "cannot read %s (%s); check the path", path, strerror(errno));
    }
    fstat(fileno(opened), &status);
    FILE *file = S_ISREG(status.st_mode) && !is_input ? opened : copy_of(opened, error);
    bool ok = file && fstat(fileno(file), &status) == 0;
    walk->allowance = packing_allowance(status.st_size);
    ok = with_place(ok && visit_content(&place, file, error), walk, place.name, error);
    if (file && file != opened) {
        fclose(file);
    }
    if (!is_input) {
        fclose(opened);
    }
    return ok;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool visit_folder(Walk *walk, const char *folder, int depth, Error *error) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool ok = count >= 0 || error_errno(error, ERROR_INPUT, "cannot list %s", folder);
    for (int i = 0; i < count; i++) {
        Path path;
        const char *name = entries[i]->d_name;
        ok = ok && path_format(&path, error, "%s/%s", folder, name);
        bool goes_down = ok && name[0] != '.' && is_folder(path.text);
        if (goes_down && (entries[i]->d_type == DT_LNK || depth == MAX_FOLDER_DEPTH)) {
            pass_over(walk, path.text);
        } else if (goes_down) {
            ok = visit_folder(walk, path.text, depth + 1, error);
        } else if (ok && wants(&(Place){.walk = walk}, path.text)) {
            ok = visit_file(walk, path.text, true, error);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool unpack_each(const char *path, const char *encoding, UnpackVisitor *visit, void *context,
                 Error *error) {
    Walk walk = {.encoding = encoding, .visit = visit, .context = context};
    if (!(is_folder(path) ? visit_folder(&walk, path, 1, error)
                          : visit_file(&walk, path, false, error))) {
        return false;
    }
    if (walk.visited == 0) {
        return error_input(error, "%s is empty, or holds no .csv, .tsv, .txt, .json or .xlsx file",
                           path);
    }
    if (walk.passed_over > 0) {
        log_warning("%s: passed over %d that are empty or not tables, such as %s", path,
                    (int)walk.passed_over, walk.example);
    }
    return true;
}
