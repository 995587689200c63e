# lib/tft-cuda-emulated.so: the CUDA module's own objects, on the stand-ins of this folder.
enable_language(CXX)

file(GLOB_RECURSE stand_ins CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
tftd_module(tft-cuda-emulated ${stand_ins})
set_target_properties(tft-cuda-emulated PROPERTIES CXX_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
# It is never installed, so it may use all of this processor. Integers wrap, as a GPU's do.
target_compile_options(tft-cuda-emulated PRIVATE -O3 -g1 -march=native -fwrapv -ffp-contract=off
                       -fno-math-errno -fno-trapping-math -Wall -Wextra -fvisibility=hidden
                       $<$<BOOL:${TFTD_WERROR}>:-Werror>)
# The interpreter checks the kernels' accesses itself.
file(GLOB interpreter ${CMAKE_CURRENT_LIST_DIR}/ptx/*.cpp)
set_source_files_properties(${interpreter} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(tft-cuda-emulated PRIVATE cuda_host cuda_kernels ${CUDNN_LIBRARY})
foreach(call dlopen dlsym cudnnCreateDropoutDescriptor cudnnCreateRNNDescriptor
             cudnnCreateRNNDataDescriptor cudnnCreateTensorDescriptor cudnnSetTensorNdDescriptor
             cudnnSetRNNDataDescriptor cudnnSetRNNDescriptor_v8)
  target_link_options(tft-cuda-emulated PRIVATE -Wl,--wrap=${call})
endforeach()
