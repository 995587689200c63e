# The kernels are compiled once for each instruction set; ops/cpu/cpu.c chooses at run time.
file(GLOB kernel_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)

function(tftd_kernels variant)
  add_library(kernels_${variant} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${variant} PRIVATE VARIANT=${variant})
  target_compile_options(kernels_${variant} PRIVATE
                         -ffp-contract=fast -fno-math-errno -fno-stack-protector -fpeel-loops ${ARGN})
  target_sources(ops PRIVATE $<TARGET_OBJECTS:kernels_${variant}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  tftd_kernels(neon)
else()
  tftd_kernels(avx512 -mavx512f -mavx512dq -mavx2 -mfma)
  tftd_kernels(avx2 -mavx2 -mfma)
  tftd_kernels(sse2)
  file(GLOB bfloat16_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/../bfloat16/*.c)
  add_library(kernels_bfloat16 OBJECT ${bfloat16_sources})
  target_compile_options(kernels_bfloat16 PRIVATE
                         -mavx512f -mavx512dq -mavx512bw -mavx512bf16 -mamx-tile -mamx-bf16)
  target_sources(ops PRIVATE $<TARGET_OBJECTS:kernels_bfloat16>)
endif()
