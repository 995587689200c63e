# Only the three programs decide what the package depends on: the modules are optional at run time.
file(WRITE ${CPACK_TFTD_PROGRAMS}/../debian/control "")
execute_process(COMMAND dpkg-shlibdeps -O bin/tft bin/tftd bin/tftctl
                WORKING_DIRECTORY ${CPACK_TFTD_PROGRAMS}/.. COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE libraries OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "shlibs:Depends=" "" libraries "${libraries}")
# Newer systems keep the old names of zones, such as US/Eastern, in a package of their own.
set(zones tzdata)
execute_process(COMMAND dpkg-query -S /usr/share/zoneinfo/US/Eastern OUTPUT_VARIABLE owner)
if(owner MATCHES ^tzdata-legacy)
  set(zones "tzdata, tzdata-legacy")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${libraries}, ${zones}, systemd | systemd-standalone-sysusers")
