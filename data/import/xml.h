/* Elements of an XML file as they come, by GLib's parser, which expands no entities of a file's
 * own. */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct XmlElement {
    const char *name; /* without its prefix */
    const char **keys, **values;
} XmlElement;

/* `end` gets the text since the last tag. Either may be NULL, and neither is called after `*error`
 * has a kind. */
typedef struct XmlEvents {
    void (*start)(void *context, const XmlElement *element);
    void (*end)(void *context, const char *name, const char *text);
    void *context;
} XmlEvents;

bool xml_read(FILE *file, XmlEvents events, Error *error);

/* The attribute's value, whatever its prefix; or "". */
const char *xml_attribute(const XmlElement *element, const char *key);
