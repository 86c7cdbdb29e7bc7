# How a folder of sources becomes a library.

set(GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

# A static library of the C files under `folder`, but for main.c and the library report/. Each file
# `folder`/sql/NAME.sql becomes the string SQL_NAME, declared in "`folder`/sql.h".
# Further arguments are the libraries that it uses.
function(longhaul_module name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "${folder}/(main\\.c$|report/)")

    file(GLOB queries CONFIGURE_DEPENDS ${folder}/sql/*.sql)
    if(queries)
        set(stem ${GENERATED_DIR}/${folder}/sql)
        add_custom_command(
            OUTPUT ${stem}.c ${stem}.h
            COMMAND ${CMAKE_COMMAND} -DSTEM=${stem} "-DQUERIES=${queries}" -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSql.cmake
            DEPENDS ${queries} ${PROJECT_SOURCE_DIR}/cmake/EmbedSql.cmake
            VERBATIM)
        list(APPEND sources ${stem}.c)
    endif()

    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_include_directories(${name} SYSTEM PUBLIC ${GENERATED_DIR})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# A static library of the protobuf-c code for `proto`, declared in "NAME.pb-c.h". Further arguments are the
# libraries of the files that it imports.
function(longhaul_messages name proto)
    find_program(PROTOC_C protoc-c REQUIRED)
    cmake_path(GET proto STEM stem)
    cmake_path(GET proto PARENT_PATH folder)
    file(MAKE_DIRECTORY ${GENERATED_DIR})
    add_custom_command(
        OUTPUT ${GENERATED_DIR}/${stem}.pb-c.c ${GENERATED_DIR}/${stem}.pb-c.h
        COMMAND ${PROTOC_C} --c_out=${GENERATED_DIR} -I${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_SOURCE_DIR}/${proto}
        DEPENDS ${proto}
        VERBATIM)
    add_library(${name} STATIC ${GENERATED_DIR}/${stem}.pb-c.c)
    target_compile_options(${name} PRIVATE -w)
    target_include_directories(${name} SYSTEM PUBLIC ${GENERATED_DIR})
    target_link_libraries(${name} PUBLIC PkgConfig::PROTOBUF ${ARGN})
endfunction()
