# With the tests they are only compiled, so that they keep up with the code.
function(pomona_fuzzer name)
  if(POMONA_FUZZ)
    add_executable(fuzz_${name} ${name}.cc)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cc)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

pomona_fuzzer(exif pomona_image)
pomona_fuzzer(labels pomona_dataset pomona_harvest)
pomona_fuzzer(model_file pomona_engine)
pomona_fuzzer(pt pomona_interchange)

if(POMONA_FUZZ)
  # Counting the kernels' branches would only slow them.
  target_compile_options(pomona_engine PRIVATE -fno-sanitize=fuzzer-no-link)
endif()
