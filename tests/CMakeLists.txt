pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# Each folder of tests/unit is one program, named for the library that it tests.
file(GLOB subjects LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit CONFIGURE_DEPENDS unit/*)
foreach(subject ${subjects})
    file(GLOB sources CONFIGURE_DEPENDS unit/${subject}/*.c)
    add_executable(unit-${subject} ${sources})
    target_link_libraries(unit-${subject} PRIVATE ${subject} PkgConfig::CRITERION)
endforeach()
