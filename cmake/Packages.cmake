# Manual pages and completion, which the programs print from their own tables, and the two Debian packages.

set(package_dir ${PROJECT_BINARY_DIR}/package)

foreach(AGENT source target)
    set(program longhaul-${AGENT})
    set(folder ${package_dir}/${AGENT})
    string(TOUPPER ${AGENT} component)

    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
        OUTPUT ${folder}/${program}.1.gz ${folder}/completion
        COMMAND ${program} --manual > ${folder}/${program}.1
        COMMAND gzip -9nf ${folder}/${program}.1
        COMMAND ${program} --completion > ${folder}/completion
        DEPENDS ${program})
    add_custom_target(${AGENT}-manual ALL DEPENDS ${folder}/${program}.1.gz)
    install(FILES ${folder}/${program}.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${AGENT})
    install(FILES ${folder}/completion RENAME ${program}
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT ${AGENT})
    install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${program} COMPONENT ${AGENT})

    # These have fixed places, so a plain installation under some prefix leaves them out.
    file(GLOB units CONFIGURE_DEPENDS deploy/systemd/${program}*)
    install(FILES ${units} DESTINATION /lib/systemd/system COMPONENT ${AGENT} EXCLUDE_FROM_ALL)
    install(FILES deploy/config/${AGENT}.yaml DESTINATION /etc/longhaul PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ
        COMPONENT ${AGENT} EXCLUDE_FROM_ALL)

    file(WRITE ${folder}/conffiles "/etc/longhaul/${AGENT}.yaml\n")
    set(CPACK_DEBIAN_${component}_PACKAGE_CONTROL_EXTRA ${folder}/conffiles)
    foreach(script postinst prerm postrm)
        configure_file(deploy/debian/${script} ${folder}/${script} @ONLY)
        list(APPEND CPACK_DEBIAN_${component}_PACKAGE_CONTROL_EXTRA ${folder}/${script})
    endforeach()
endforeach()

set(CPACK_DEBIAN_SOURCE_PACKAGE_DEPENDS "adduser, postgresql-client, procps")
set(CPACK_DEBIAN_SOURCE_DESCRIPTION
    "The source agent runs beside the source database. It only reads, and serves\n"
    "one snapshot's schema and rows to longhaul-target over mutual TLS.")
set(CPACK_DEBIAN_TARGET_PACKAGE_DEPENDS "adduser")
set(CPACK_DEBIAN_TARGET_DESCRIPTION
    "The target agent runs beside the target database. It pulls a database from\n"
    "longhaul-source, loads it, and resumes after any interruption.")
list(JOIN CPACK_DEBIAN_SOURCE_DESCRIPTION "" CPACK_DEBIAN_SOURCE_DESCRIPTION)
list(JOIN CPACK_DEBIAN_TARGET_DESCRIPTION "" CPACK_DEBIAN_TARGET_DESCRIPTION)

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL source target)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "copies PostgreSQL databases between distant sites")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
