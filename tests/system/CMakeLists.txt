# Each file of cases/ becomes a line of case_list.h, and so a test.
file(GLOB cases CONFIGURE_DEPENDS cases/*.sql)
set(case_list "")
foreach(case ${cases})
    cmake_path(GET case STEM stem)
    string(MAKE_C_IDENTIFIER ${stem} name)
    string(APPEND case_list "CASE(${name}, \"${stem}.sql\")\n")
endforeach()
file(CONFIGURE OUTPUT case_list.h CONTENT "${case_list}")

# The tests run the programs, and link none of their code.
file(GLOB sources CONFIGURE_DEPENDS *.c harness/*.c)
add_executable(system-tests ${sources})
target_include_directories(system-tests PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(system-tests PRIVATE PROJECT_DIR="${PROJECT_SOURCE_DIR}" PROGRAM_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(system-tests PRIVATE PkgConfig::CRITERION PkgConfig::GLIB PkgConfig::PQ Threads::Threads)
add_dependencies(system-tests longhaul-source longhaul-target)
