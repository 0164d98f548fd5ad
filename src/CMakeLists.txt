# pomona_library(NAME FOLDER DEPENDENCY...) makes one library of a folder, and one test program of
# the *_test.cc files in it.
function(pomona_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  file(GLOB tests CONFIGURE_DEPENDS ${folder}/*_test.cc)
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
  add_library(pomona_${name} STATIC ${sources})
  target_include_directories(pomona_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(pomona_${name} PUBLIC ${ARGN})
  if(POMONA_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE pomona_${name} pomona_testing GTest::gmock_main)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  endif()
endfunction()

# A folder may include only those that it links, however indirectly: tools/check_layers.py.
pomona_library(core core fmt::fmt opencv utfcpp PkgConfig::yaml-cpp Threads::Threads ${CMAKE_DL_LIBS})
pomona_library(image image pomona_core PkgConfig::libjpeg PkgConfig::spng PkgConfig::libheif
               PkgConfig::libexif PkgConfig::fontconfig PkgConfig::freetype2)
pomona_library(video video pomona_image)
pomona_library(dataset dataset pomona_image PkgConfig::pugixml libcsv
               simdjson::simdjson nlohmann_json::nlohmann_json)
pomona_library(curate curate pomona_dataset flann PkgConfig::libxxhash)
pomona_library(model model pomona_core nlohmann_json::nlohmann_json PkgConfig::libxxhash)
pomona_library(interchange interchange pomona_model pomona_image PkgConfig::libzip onnx)
pomona_library(engine engine pomona_model pomona_image PkgConfig::libhwy)
pomona_library(detect detect pomona_engine pomona_dataset pomona_video)
pomona_library(evaluate evaluate pomona_detect pomona_curate)
pomona_library(quantize quantize pomona_evaluate Eigen3::Eigen)
pomona_library(harvest harvest pomona_image)
target_compile_options(pomona_harvest PRIVATE -O3 -fno-math-errno) # small vectors, and many roots
pomona_library(report report pomona_evaluate PkgConfig::protobuf)
pomona_library(train train pomona_evaluate pomona_interchange)
# Without this GCC moves data such as std::cerr into the program, where LibTorch, which is bound to
# its own libraries first, would miss it and use the dead original.
set(leave_library_data $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fPIC>)
target_compile_options(pomona_train INTERFACE ${leave_library_data})
# GCC otherwise leaves short loops rolled, and copies a tile's sums between registers at each step.
set_source_files_properties(engine/kernels.cc train/gradient_kernels.cc train/norm_kernels.cc PROPERTIES
                            COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-O3;-fno-tree-coalesce-vars>")
pomona_library(study study pomona_train pomona_report)
pomona_library(api api pomona_train pomona_harvest)

# libpomona.so, which exports only what include/pomona declares.
if(NOT SKBUILD)
  add_library(pomona_library SHARED $<TARGET_OBJECTS:pomona_api> $<TARGET_OBJECTS:pomona_harvest>)
  add_library(pomona::pomona ALIAS pomona_library)
  set_target_properties(pomona_library PROPERTIES OUTPUT_NAME pomona EXPORT_NAME pomona VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_features(pomona_library INTERFACE cxx_std_20) # all that the public headers need
  target_include_directories(pomona_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_compile_options(pomona_library INTERFACE ${leave_library_data})
  target_link_libraries(pomona_library PRIVATE pomona_api)
  target_link_options(pomona_library PRIVATE LINKER:--no-undefined,--exclude-libs,ALL,-Bsymbolic-functions)
endif()

# The report's style sheet and script are compiled in, so that a page needs no other file.
set(assets ${CMAKE_CURRENT_SOURCE_DIR}/report/assets)
file(READ ${assets}/report.css REPORT_CSS)
file(READ ${assets}/gallery.js GALLERY_JS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets}/report.css ${assets}/gallery.js)
configure_file(${assets}/assets.h.in generated/report/assets.h @ONLY)
target_include_directories(pomona_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(pomona ${cli_sources})
target_link_libraries(pomona PRIVATE pomona_study pomona_quantize pomona_api CLI11::CLI11)
target_compile_definitions(pomona PRIVATE POMONA_VERSION="${PROJECT_VERSION}")

if(POMONA_VIDEO)
  pomona_library(ffmpeg video/ffmpeg pomona_video PkgConfig::ffmpeg)
  # Loaded only for video, since FFmpeg takes longer to start than a photo takes to detect.
  add_library(pomona_video_module MODULE $<TARGET_OBJECTS:pomona_ffmpeg>)
  set_target_properties(pomona_video_module PROPERTIES OUTPUT_NAME pomona_video)
  target_link_libraries(pomona_video_module PRIVATE pomona_ffmpeg)
  target_link_options(pomona_video_module PRIVATE LINKER:--no-undefined)
endif()

configure_file(${PROJECT_SOURCE_DIR}/models/starter.safetensors ${PROJECT_BINARY_DIR}/share/pomona/starter.safetensors COPYONLY)

if(NOT POMONA_TESTS)
  set(only_when_asked EXCLUDE_FROM_ALL)
endif()
add_executable(starter_data ${only_when_asked} ${PROJECT_SOURCE_DIR}/models/starter_data.cc ${PROJECT_SOURCE_DIR}/models/decoys.cc
               ${PROJECT_SOURCE_DIR}/models/variations.cc)
target_link_libraries(starter_data PRIVATE pomona_api)
add_executable(harvest_bench ${only_when_asked} ${PROJECT_SOURCE_DIR}/bench/harvest.cc)
target_link_libraries(harvest_bench PRIVATE pomona_harvest pomona_dataset)
add_executable(frame_bench ${only_when_asked} ${PROJECT_SOURCE_DIR}/bench/frame.cc)
target_link_libraries(frame_bench PRIVATE pomona_api)

if(POMONA_TORCH_DIR)
  pomona_library(learn train/torch pomona_train torch)
  # Loaded only when a run starts, so that no other command pays for LibTorch.
  add_library(pomona_torch MODULE $<TARGET_OBJECTS:pomona_learn>)
  target_link_libraries(pomona_torch PRIVATE pomona_learn)
  target_link_options(pomona_torch PRIVATE LINKER:--no-undefined)
endif()

if(POMONA_TORCH_DIR AND POMONA_CUDA)
  add_library(pomona_cuda MODULE train/cuda/gpus.cc)
  target_include_directories(pomona_cuda PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(pomona_cuda PRIVATE torch_cuda)
  target_link_options(pomona_cuda PRIVATE LINKER:--no-undefined)
  add_dependencies(pomona_torch pomona_cuda)
endif()

if(POMONA_TESTS)
  pomona_library(testing testing pomona_engine pomona_dataset pomona_harvest GTest::gmock)
  target_compile_definitions(pomona_testing PRIVATE POMONA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_executable(robot_loop ${PROJECT_SOURCE_DIR}/docs/robot_loop.cc)
  target_link_libraries(robot_loop PRIVATE pomona::pomona)
  if(POMONA_TORCH_DIR)
    add_dependencies(learn_test pomona_torch)
    add_executable(dump_layers ${PROJECT_SOURCE_DIR}/tests/dump_layers.cc)
    target_link_libraries(dump_layers PRIVATE pomona_learn pomona_testing)
  endif()
endif()
