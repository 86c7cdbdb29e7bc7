pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# It makes its rows with the generator of the codec's unit tests.
add_executable(fuzz-seeds seeds/main.c ../unit/codec/support.c)
target_link_libraries(fuzz-seeds PRIVATE setfile PkgConfig::CRITERION)
add_custom_target(fuzzers DEPENDS fuzz-seeds)

# Each NAME.c here becomes the libFuzzer program fuzz-NAME, for the library of that name.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(fuzz-${name} ${source})
    target_link_libraries(fuzz-${name} PRIVATE ${name})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
endforeach()
target_sources(fuzz-source PRIVATE ../unit/source/sample.c)
target_link_libraries(fuzz-setfile PRIVATE target)
