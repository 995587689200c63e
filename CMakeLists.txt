cmake_minimum_required(VERSION 3.21)

file(STRINGS base/version.h version_line REGEX TFTD_VERSION)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(tftd VERSION ${version} LANGUAGES C)

option(TFTD_WERROR "Treat warnings as errors" OFF)
option(TFTD_CUDA "Build the CUDA module if the toolkit is found" ON)
option(TFTD_TESTS "Build the tests" OFF)
set(TFTD_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # assertions stay on
if(TFTD_SANITIZE) # which builds in half the time, and still gives a report its lines
  set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O1 -g1")
  set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O1 -g1")
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
set(warnings -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
             -Wundef -Wfloat-conversion -Wno-missing-field-initializers
             $<$<BOOL:${TFTD_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings};-fstack-protector-strong>"
                    $<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>
                    "$<$<COMPILE_LANGUAGE:C,CXX>:-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=>")
# Features and scores must not depend on whether the processor can fuse a multiply and an add.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-ffp-contract=off>)
add_link_options(-Wl,--as-needed -Wl,-z,relro -Wl,-z,now)
if(TFTD_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${TFTD_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${TFTD_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(package jansson libxxhash sqlite3 libarchive libuv libmicrohttpd libcurl libsystemd
                smartcols glib-2.0 zlib)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()

# A static library of every C file but main.c that is in one of FOLDERS, or anywhere under TREE.
function(tftd_library name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" TREE "FOLDERS;USES")
  if(_TREE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${_TREE}/*.c)
  else()
    list(TRANSFORM _FOLDERS APPEND /*.c)
    file(GLOB sources CONFIGURE_DEPENDS ${_FOLDERS})
  endif()
  list(FILTER sources EXCLUDE REGEX /main\\.c$)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${_USES})
endfunction()

# A module fits only programs that were built with the same headers: see ops/module.h.
file(GLOB shared_headers CONFIGURE_DEPENDS ops/*.h)
foreach(header ${shared_headers} ${PROJECT_SOURCE_DIR}/base/error.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(SHA256 ${header} digest)
  string(SHA256 interface "${interface}${digest}")
endforeach()
file(CONFIGURE OUTPUT generated/interface.h CONTENT "#define INTERFACE_HASH \"${interface}\"\n")
include_directories(${PROJECT_BINARY_DIR}/generated)

tftd_library(base FOLDERS base USES PkgConfig::sqlite3 PkgConfig::jansson PkgConfig::libxxhash
                                    PkgConfig::smartcols PkgConfig::glib-2.0 m)
tftd_library(ops FOLDERS ops ops/cpu USES base Threads::Threads ${CMAKE_DL_LIBS})
tftd_library(model FOLDERS model USES ops)
tftd_library(checkpoints FOLDERS checkpoints USES ops)
tftd_library(config FOLDERS config USES base)
tftd_library(data TREE data
             USES config Threads::Threads PkgConfig::libarchive PkgConfig::zlib)
tftd_library(forecast TREE forecast USES model checkpoints data)
# Vectors that keep the order of every sum, and so change no result.
if(NOT TFTD_SANITIZE)
  target_compile_options(data PRIVATE -O3 -fno-math-errno -fno-trapping-math)
  target_compile_options(forecast PRIVATE -O3 -fno-math-errno -fno-trapping-math)
endif()
tftd_library(cli FOLDERS daemon USES config)

tftd_library(web FOLDERS daemon/web USES base)
tftd_library(worker FOLDERS daemon/worker USES cli forecast web)
tftd_library(server TREE daemon/server USES cli forecast web PkgConfig::libuv
                                            PkgConfig::libmicrohttpd PkgConfig::libsystemd
                                            PkgConfig::libcurl)
tftd_library(client FOLDERS daemon/client USES cli PkgConfig::libcurl)

find_path(CHART_JS_FOLDER chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          NO_CMAKE_FIND_ROOT_PATH)
file(GLOB pages daemon/web/*.html daemon/web/*.css daemon/web/*.js)
target_compile_options(web PRIVATE -Wa,-I${PROJECT_SOURCE_DIR}/daemon/web -Wa,-I${CHART_JS_FOLDER})
set_source_files_properties(daemon/web/assets.c PROPERTIES OBJECT_DEPENDS "${pages}")

file(GLOB scripts CONFIGURE_DEPENDS daemon/server/store/sql/*.sql)
file(GLOB store_sources daemon/server/store/*.c)
target_compile_options(server PRIVATE -Wa,-I${PROJECT_SOURCE_DIR}/daemon/server/store/sql)
set_source_files_properties(${store_sources} PROPERTIES OBJECT_DEPENDS "${scripts}")

include(ops/cpu/kernels/kernels.cmake)

function(tftd_program name part)
  add_executable(${name} daemon/${part}/main.c)
  target_link_libraries(${name} PRIVATE ${part})
endfunction()

tftd_program(tft worker)
tftd_program(tftd server)
tftd_program(tftctl client)

add_executable(scan bench/scan.c)
target_link_libraries(scan PRIVATE base)

# A module is loaded on demand, has its own copy of what it uses of ours, and shows only its table.
function(tftd_module name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE ops)
  target_link_options(${name} PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/ops/module.map)
endfunction()

include(ops/cuda/cuda.cmake)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  tftd_module(tft-mpi ops/mpi/module.c)
  target_link_libraries(tft-mpi PRIVATE MPI::MPI_C)
  install(TARGETS tft-mpi LIBRARY DESTINATION lib/tftd)
endif()

include(packaging/install.cmake)

if(TFTD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TFTD_FUZZ)
  # No fuzzer runs the kernels, which would take a third of the build to instrument.
  file(GLOB kernels ops/cpu/kernels/*.c ops/cpu/bfloat16/*.c)
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  include(tests/fuzz/fuzz.cmake)
endif()
