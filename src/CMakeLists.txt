# Each folder is a target. A folder may include only the folders that it links to.
function(muster_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(muster_${name} STATIC ${sources})
  target_link_libraries(muster_${name} PUBLIC ${ARGN})
endfunction()

# Pure: no system call, clock or thread.
muster_folder(base nlohmann_json::nlohmann_json)
muster_folder(plan muster_base)
muster_folder(wire muster_plan cereal::cereal)
muster_folder(core muster_wire)
muster_folder(pmi muster_core)

# In touch with the system.
# With libc named here, hwloc finds its one mathematical function there, and libm is not loaded.
muster_folder(os muster_plan ${EVENT_ARCHIVE} ${HWLOC_ARCHIVE} -l:libc.so.6 Threads::Threads)
muster_folder(link muster_os muster_core)
muster_folder(tune muster_os)
muster_folder(pmix muster_link)
muster_folder(agent muster_link muster_pmi muster_pmix muster_tune)
muster_folder(cli muster_agent CLI11::CLI11)

target_include_directories(muster_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(muster_pmix SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})
target_compile_definitions(muster_base PUBLIC MUSTER_VERSION="${PROJECT_VERSION}")
# Debian has no libfmt.a, so base/fmt.cpp compiles the library's few non-inline functions.
target_include_directories(muster_base SYSTEM
  PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# A debugger needs the types of the MPIR table, and its names even in a stripped program.
set_source_files_properties(cli/front/mpir.cpp PROPERTIES COMPILE_OPTIONS -g SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(muster main.cpp)
target_link_options(muster PRIVATE "LINKER:--export-dynamic-symbol=MPIR_*")
target_link_libraries(muster PRIVATE muster_cli)
target_link_options(muster PRIVATE -static-libstdc++ -static-libgcc)
# For libpmix to call; see pmix/library.cpp.
target_link_options(muster PRIVATE LINKER:--export-dynamic-symbol=listen)
