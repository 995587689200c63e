# lib/tft-cuda.so, if the toolkit and cuDNN are here.
find_package(CUDAToolkit 12.1 QUIET) # for 32 kB of kernel parameters
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NOT TFTD_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDNN_LIBRARY OR NOT CUDNN_INCLUDE_DIR)
  message(STATUS "Building without the CUDA module")
  return()
endif()

file(GLOB cuda_host_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
file(GLOB cuda_kernel_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cu)
add_library(cuda_host OBJECT ${cuda_host_sources})
target_include_directories(cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUDNN_INCLUDE_DIR})
target_link_libraries(cuda_host PRIVATE PkgConfig::glib-2.0)

if(TFTD_SANITIZE)
  set(CMAKE_CUDA_ARCHITECTURES 90-virtual) # all that the emulator runs
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
endif()
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO "-O2 -lineinfo")
enable_language(CUDA)

# The emulator reads the PTX out of these objects, so for the tests it is not compressed.
# With TFTD_WERROR, a spill of registers fails the build.
add_library(cuda_kernels OBJECT ${cuda_kernel_sources})
set_target_properties(cuda_kernels PROPERTIES CUDA_STANDARD 17)
target_include_directories(cuda_kernels SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDNN_INCLUDE_DIR})
target_compile_options(cuda_kernels PRIVATE -Xptxas=--warn-on-spills
                       $<IF:$<BOOL:${TFTD_TESTS}>,--no-compress,-Xfatbin=-compress-all>
                       $<$<BOOL:${TFTD_WERROR}>:-Werror=all-warnings>)
if(TFTD_SANITIZE)
  return() # only the emulated module can be sanitised
endif()

tftd_module(tft-cuda)
set_target_properties(tft-cuda PROPERTIES LINKER_LANGUAGE CUDA CUDA_RUNTIME_LIBRARY Static)
target_link_libraries(tft-cuda PRIVATE cuda_host cuda_kernels CUDA::cublas ${CUDNN_LIBRARY})
install(TARGETS tft-cuda LIBRARY DESTINATION lib/tftd)
