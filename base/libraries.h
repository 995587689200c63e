/* What a program sets once for the libraries under it. */
#pragma once

void libraries_start(void);
