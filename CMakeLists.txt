cmake_minimum_required(VERSION 3.25)
project(muster VERSION 0.1.0 DESCRIPTION "One mpirun for every MPI" LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(MUSTER_TESTS "Build the tests" OFF)
option(MUSTER_WERROR "Treat warnings as errors" OFF)
set(MUSTER_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize= takes them")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${MUSTER_WERROR}>:-Werror> -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes the sources that a unity file includes for headers.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(MUSTER_SANITIZE)
  add_compile_options(-fsanitize=${MUSTER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${MUSTER_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
add_subdirectory(src)
if(MUSTER_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # As a shared library, UBSan ignores log_path, and the tests would miss its reports.
  target_link_options(muster PRIVATE -static-libasan -static-libubsan)
endif()
include(cmake/library.cmake)
include(cmake/manual.cmake)
include(cmake/package.cmake)

if(MUSTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
add_subdirectory(tests/sim)
