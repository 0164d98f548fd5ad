find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS core.cc)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE pomona_api)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
if(SKBUILD)
  install(TARGETS _core DESTINATION lib)
else()
  install(TARGETS _core DESTINATION lib COMPONENT python EXCLUDE_FROM_ALL)
endif()
