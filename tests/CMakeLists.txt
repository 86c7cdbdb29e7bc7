pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# Each folder of tests/unit is one program, named for the library that it tests.
add_custom_target(unit-tests)
file(GLOB subjects LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit CONFIGURE_DEPENDS unit/*)
foreach(subject ${subjects})
    file(GLOB sources CONFIGURE_DEPENDS unit/${subject}/*.c)
    add_executable(unit-${subject} ${sources})
    target_link_libraries(unit-${subject} PRIVATE ${subject} PkgConfig::CRITERION)
    add_dependencies(unit-tests unit-${subject})
endforeach()

# The fuzz targets link only with libFuzzer. Compiling them here keeps them in step with the code that they call.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS fuzz/*.c)
if(sources)
    add_library(fuzz-targets OBJECT ${sources})
    target_link_libraries(fuzz-targets PRIVATE source target)
endif()

add_subdirectory(system)

# wanlab compiles its own copy. This one is for the warnings and for clang-tidy.
add_executable(wanlink bench/wanlink.c)
