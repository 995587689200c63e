/* A file's text as a constant. The assembler reads it; CMakeLists.txt tells it where to look. */
#pragma once

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" file "\"\n.byte 0\n.popsection");       \
    extern const char name[] __attribute__((visibility("hidden")))
