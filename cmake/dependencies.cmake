find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
foreach(package fontconfig freetype2 libexif libheif libhwy libjpeg libxxhash libzip protobuf pugixml spng
        yaml-cpp)
  pkg_check_modules(${package} REQUIRED QUIET IMPORTED_TARGET ${package})
endforeach()

if(POMONA_VIDEO)
  pkg_check_modules(ffmpeg REQUIRED QUIET IMPORTED_TARGET libavcodec libavdevice libavformat libavutil libswscale sdl2)
endif()

# pomona_import(TARGET HEADER INCLUDE_SUFFIX LIBRARY...), for packages with no usable description.
function(pomona_import target header suffix)
  add_library(${target} INTERFACE IMPORTED)
  find_path(${target}_INCLUDE_DIR ${header} PATH_SUFFIXES ${suffix} REQUIRED)
  target_include_directories(${target} INTERFACE ${${target}_INCLUDE_DIR})
  foreach(library ${ARGN})
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()

# OpenCV's own description comes only with all of its modules, and those bring GDAL and Qt.
pomona_import(opencv opencv2/imgproc.hpp opencv4 opencv_imgproc opencv_core)
pomona_import(flann opencv2/flann.hpp opencv4 opencv_flann)
pomona_import(libcsv csv.h include csv)
pomona_import(utfcpp utf8.h utf8cpp)
pomona_import(onnx onnx/onnx_pb.h include onnx_proto)
target_compile_definitions(onnx INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(onnx INTERFACE PkgConfig::protobuf)

if(POMONA_TORCH_DIR)
  # Not find_package(Torch), which wants a CUDA toolkit wherever the wheel was built for CUDA.
  add_library(torch INTERFACE IMPORTED)
  target_link_libraries(torch INTERFACE ${POMONA_TORCH_DIR}/lib/libtorch_cpu.so ${POMONA_TORCH_DIR}/lib/libc10.so)
  # Searched last, so that LibTorch's copies of fmt and protobuf do not hide the system's.
  target_compile_options(torch INTERFACE -idirafter${POMONA_TORCH_DIR}/include
                         -idirafter${POMONA_TORCH_DIR}/include/torch/csrc/api/include)
  # c10d's Gloo header includes Gloo's own, which the wheel lacks. The system's serve, since the
  # class holds only pointers to Gloo's objects, and the code that runs is the wheel's.
  target_compile_definitions(torch INTERFACE USE_C10D_GLOO)
endif()

if(POMONA_TORCH_DIR AND POMONA_CUDA)
  set(POMONA_NVIDIA_DIR ${POMONA_TORCH_DIR}/../nvidia)
  add_library(torch_cuda INTERFACE IMPORTED)
  target_link_libraries(torch_cuda INTERFACE torch ${POMONA_TORCH_DIR}/lib/libtorch_cuda.so
                        ${POMONA_TORCH_DIR}/lib/libc10_cuda.so ${POMONA_NVIDIA_DIR}/cu13/lib/libcudart.so.13)
  target_include_directories(torch_cuda INTERFACE ${POMONA_NVIDIA_DIR}/cu13/include ${POMONA_NVIDIA_DIR}/nccl/include
                             ${POMONA_NVIDIA_DIR}/cu13/include/cccl)
  # As the wheel was built; they decide the size of the NCCL class.
  target_compile_definitions(torch_cuda INTERFACE USE_C10D_NCCL USE_CUDA)
endif()

if(POMONA_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
endif()
