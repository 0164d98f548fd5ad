set(POMONA_PYTHON ON CACHE BOOL "" FORCE)

# A wheel gets the modules that this machine can build.
find_package(PkgConfig REQUIRED)
pkg_check_modules(video_libraries QUIET libavdevice libswscale sdl2)
option(POMONA_VIDEO "" ${video_libraries_FOUND})

# -I looks past pip's build environment, into the one that the package is for.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND ${Python_EXECUTABLE} -I -c "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
  OUTPUT_VARIABLE installed_torch OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(gloo_headers gloo/config.h)
if(installed_torch AND NOT gloo_headers AND NOT DEFINED POMONA_TORCH_DIR)
  message(FATAL_ERROR "The trainer needs `sudo apt install libgloo-dev`. To build without it, give pip "
                      "--config-settings=cmake.define.POMONA_TORCH_DIR=OFF")
endif()
set(POMONA_TORCH_DIR "${installed_torch}" CACHE PATH "")
