#pragma once

#define TFTD_VERSION "1.2.0" /* CMakeLists.txt reads it here */
