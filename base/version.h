#pragma once

#define TFTD_VERSION "1.1.0" /* CMakeLists.txt reads it here */
