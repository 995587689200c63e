/* Numbers as text, where printf() would take most of a command's time. */
#pragma once

enum { DECIMAL_ROOM = 32 };

/* Writes just what "%.*g" does, for up to 17 digits, and returns its length. */
int decimal_format(char text[DECIMAL_ROOM], double value, int digits);
