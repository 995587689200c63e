/* The offsets are those of PKWARE's APPNOTE.TXT, section 4.3. */
#include "data/import/zip.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/macros.h"
#include "data/import/packing.h"

enum { END = 0x06054b50, END_64 = 0x06064b50, ENTRY = 0x02014b50, STORED = 0 };

/* A little-endian number, or 0 beyond the file. */
static uint64_t number(const Zip *zip, uint64_t at, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = size; i > 0 && at < zip->size && size <= zip->size - at; i--) {
        value = value << 8 | zip->bytes[at + i - 1];
    }
    return value;
}

/* Where the directory lists it, or 0. */
static uint64_t find_entry(const Zip *zip, const char *name) {
    uint64_t end = zip->size;
    while (end > 0 && zip->size - end < 1 << 17 && number(zip, end, 4) != END) {
        end--;
    }
    uint64_t end_64 = number(zip, end - 12, 8);
    uint64_t at =
        number(zip, end_64, 4) == END_64 ? number(zip, end_64 + 48, 8) : number(zip, end + 16, 4);
    while (number(zip, at, 4) == ENTRY) {
        size_t size = number(zip, at + 28, 2);
        if (size == strlen(name) && at + 46 + size <= zip->size &&
            strncasecmp(name, (const char *)zip->bytes + at + 46, size) == 0) {
            return at;
        }
        at += 46 + size + number(zip, at + 30, 2) + number(zip, at + 32, 2);
    }
    return 0;
}

bool zip_has(const Zip *zip, const char *name) {
    return number(zip, 0, 2) == (END & 0xffff) && find_entry(zip, name) != 0;
}

/* The entry's packed bytes. A field of all ones has its value in the Zip64 extension. */
static z_stream locate(const Zip *zip, uint64_t entry) {
    uint64_t fields[] = {number(zip, entry + 24, 4), number(zip, entry + 20, 4),
                         number(zip, entry + 42, 4)}; /* size, packed size, header */
    uint64_t extra = entry + 46 + number(zip, entry + 28, 2);
    while (extra < zip->size && extra < entry + (1 << 17) && number(zip, extra, 2) != 1) {
        extra += 4 + number(zip, extra + 2, 2);
    }
    for (int i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i] == UINT32_MAX) {
            fields[i] = number(zip, extra + 4, 8);
            extra += 8;
        }
    }
    uint64_t at = fields[2] + 30 + number(zip, fields[2] + 26, 2) + number(zip, fields[2] + 28, 2);
    at = MIN(at, zip->size);
    return (z_stream){.next_in = zip->bytes + at, .avail_in = (uInt)MIN(fields[1], zip->size - at)};
}

bool zip_read(const Zip *zip, const char *name, ZipSink *sink, void *context, Error *error) {
    uint64_t entry = find_entry(zip, name);
    z_stream stream = locate(zip, entry);
    int status = entry ? inflateInit2(&stream, -MAX_WBITS) : Z_DATA_ERROR;
    uLong sum = 0;
    bool ok = true;
    while (ok && status == Z_OK) {
        Bytef piece[1 << 16];
        uInt size = MIN(stream.avail_in, sizeof piece);
        if (number(zip, entry + 10, 2) == STORED) {
            memcpy(piece, stream.next_in, size);
            stream.next_in += size;
            stream.avail_in -= size;
            status = stream.avail_in ? Z_OK : Z_STREAM_END;
        } else {
            stream.next_out = piece;
            stream.avail_out = sizeof piece;
            status = inflate(&stream, Z_NO_FLUSH);
            size = sizeof piece - stream.avail_out;
        }
        sum = crc32(sum, piece, size);
        ok =
            packing_spend(zip->allowance, size, error) && sink(context, (char *)piece, size, error);
    }
    inflateEnd(&stream);
    return ok && ((status == Z_STREAM_END && sum == number(zip, entry + 16, 4)) ||
                  error_input(error, "its part %s is missing or damaged; fetch it again", name));
}
