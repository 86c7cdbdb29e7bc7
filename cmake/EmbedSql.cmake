# Writes STEM.c and STEM.h, which hold each file of QUERIES as a C string.

set(header "#pragma once\n")
set(source "")
foreach(query ${QUERIES})
    cmake_path(GET query STEM name)
    string(TOUPPER "SQL_${name}" name)
    file(READ ${query} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND header "extern const char ${name}[];\n")
    string(APPEND source "const char ${name}[] = {${bytes}0};\n")
endforeach()
file(WRITE ${STEM}.h "${header}")
file(WRITE ${STEM}.c "${source}")
