# libmuster and its examples.
file(GLOB client_sources CONFIGURE_DEPENDS src/client/*.cpp)
add_library(muster_client OBJECT ${client_sources})
target_link_libraries(muster_client PUBLIC muster_link muster_pmi)
target_include_directories(muster_client PUBLIC include)
target_include_directories(muster_client SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})
set_target_properties(muster_client PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# The library exports its own interface and nothing else. It takes the folders' archives without
# what they link to: it needs no hwloc, and it shares the system's libevent with its caller.
pkg_check_modules(EVENT REQUIRED IMPORTED_TARGET libevent_core)
add_library(libmuster SHARED $<TARGET_OBJECTS:muster_client>)
foreach(folder IN ITEMS pmi link core os wire plan base)
  target_link_libraries(libmuster PRIVATE $<TARGET_FILE:muster_${folder}>)
  add_dependencies(libmuster muster_${folder})
endforeach()
target_link_libraries(libmuster PRIVATE PkgConfig::EVENT)
set(exports ${PROJECT_SOURCE_DIR}/src/client/exports.map)
target_link_options(libmuster PRIVATE LINKER:--version-script=${exports})
if(NOT MUSTER_SANITIZE)
  target_link_options(libmuster PRIVATE LINKER:-z,defs)
endif()
target_compile_features(libmuster INTERFACE cxx_std_20)
target_include_directories(libmuster INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libmuster PROPERTIES
  OUTPUT_NAME muster EXPORT_NAME muster LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Builds each C++ source of a folder into a program of the same name. `library_programs` is all.
add_custom_target(library_programs)
function(muster_programs pattern output)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${output}_${name} ${source})
    target_link_libraries(${output}_${name} PRIVATE libmuster)
    target_compile_options(${output}_${name} PRIVATE ${ARGN})
    set_target_properties(${output}_${name} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${output})
    if(output STREQUAL programs AND NOT MUSTER_TESTS)
      set_target_properties(${output}_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
    add_dependencies(library_programs ${output}_${name})
  endforeach()
endfunction()
muster_programs(examples/*/*.cpp examples)
muster_programs(tests/e2e/programs/library*.cpp programs -O0)

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/muster)
install(TARGETS libmuster EXPORT muster)
install(DIRECTORY include/muster TYPE INCLUDE)
install(EXPORT muster NAMESPACE muster:: FILE muster-config.cmake DESTINATION ${config_folder})
write_basic_package_version_file(muster-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/muster-config-version.cmake DESTINATION ${config_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/muster.pc.in muster.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/muster.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
