# What `cmake --install` puts in a prefix, and the .deb that is made of it.
install(TARGETS tft tftd tftctl RUNTIME DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/lib/tft-cuda12.so DESTINATION lib/tftd OPTIONAL) # see tools/cuda12.sh
install(DIRECTORY config/examples/ data/example/ DESTINATION share/tftd/examples)
install(DIRECTORY examples/ DESTINATION share/tftd/examples PATTERN __pycache__ EXCLUDE)
install(FILES systemd/alerts.yml systemd/grafana.json config/job.schema.json DESTINATION share/tftd)
install(DIRECTORY docs DESTINATION share/doc/tftd)
install(FILES README.md CHANGELOG.md packaging/copyright ${PROJECT_BINARY_DIR}/changelog.gz
        DESTINATION share/doc/tftd)

# Debian asks for a changelog. This one only names the version, and points to ours.
set(contact "The tftd project <tftd@packages.invalid>")
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${PROJECT_BINARY_DIR}/changelog "tftd (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
           "  * See CHANGELOG.md.\n\n -- ${contact}  ${now}\n")
execute_process(COMMAND gzip -9nf ${PROJECT_BINARY_DIR}/changelog)
install(FILES systemd/tftd.socket systemd/tftd-gpu.service systemd/tft-train@.timer
        DESTINATION lib/systemd/system)
install(FILES systemd/tftd.sysusers DESTINATION lib/sysusers.d RENAME tftd.conf)

# The units name the prefix, which may be chosen as late as the install itself.
foreach(unit tftd.service tft-train@.service)
  install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    configure_file([[${PROJECT_SOURCE_DIR}/systemd/${unit}.in]]
                   \"\$ENV{DESTDIR}\${prefix}/lib/systemd/system/${unit}\" @ONLY)")
endforeach()

foreach(program tft tftd tftctl)
  add_custom_command(OUTPUT ${program}.1.gz DEPENDS ${program} packaging/manual.sh
                     COMMAND ${PROJECT_SOURCE_DIR}/packaging/manual.sh $<TARGET_FILE:${program}> | gzip -9n > ${program}.1.gz)
  list(APPEND manuals ${PROJECT_BINARY_DIR}/${program}.1.gz)
  install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
if(NOT TFTD_SANITIZE)
  add_custom_target(manuals ALL DEPENDS ${manuals})
  install(FILES ${manuals} DESTINATION share/man/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT ${contact})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "training daemon for the Temporal Fusion Transformer")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Keeps quantile forecasts of market series fresh, unattended.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_LIST_DIR}/postinst ${CMAKE_CURRENT_LIST_DIR}/prerm
    ${CMAKE_CURRENT_LIST_DIR}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/depends.cmake)
set(CPACK_TFTD_PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
include(CPack)
