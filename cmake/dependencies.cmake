# Whatever every launch needs is linked statically: loading shared libraries would cost more than
# the launch. libpmix, OpenSSL and libdw give only their headers, and are loaded when first used.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(cereal REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(PMIX REQUIRED pmix)

find_library(HWLOC_ARCHIVE libhwloc.a REQUIRED)
find_library(EVENT_ARCHIVE libevent_core.a REQUIRED)
