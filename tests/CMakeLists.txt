pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE server PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(TARGET cuda_host)
  include(emulator/emulator.cmake)
  add_executable(one_step ops/one_step.c)
  target_link_libraries(one_step PRIVATE forecast)
endif()

add_executable(steps_alone model/steps_alone.c)
target_link_libraries(steps_alone PRIVATE forecast)

add_library(shim SHARED faults/shim.c)
add_library(hold SHARED checkpoints/hold.c)
target_compile_options(hold PRIVATE -fno-sanitize=all)
target_link_options(hold PRIVATE -fno-sanitize=all)
add_library(nvidia-ml SHARED daemon/nvml.c)
set_target_properties(nvidia-ml PROPERTIES SUFFIX .so.1)
set_target_properties(shim hold nvidia-ml PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
