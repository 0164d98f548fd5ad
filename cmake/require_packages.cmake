# pip builds with no script before it, so say at once what to install.
if(SKBUILD)
  find_program(POMONA_CCACHE ccache)
  find_file(POMONA_HIGHWAY hwy/highway.h PATHS /usr/include /usr/local/include)
  if(NOT POMONA_CCACHE OR NOT POMONA_HIGHWAY)
    file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/packages.txt packages)
    list(JOIN packages " " packages)
    message(FATAL_ERROR "Pomona is built from source, with system packages. Install them:\n"
                        "  sudo apt install python3-dev ${packages}")
  endif()
endif()
