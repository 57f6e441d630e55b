find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One program per folder of unit/, named for the source folder that it tests.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  add_executable(unit_${folder} ${sources})
  target_link_libraries(unit_${folder} PRIVATE muster_${folder} GTest::gmock_main rapidcheck)
  target_include_directories(unit_${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(unit_${folder} PRIVATE MUSTER_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
  # Optimizing a test takes far longer than running it.
  target_compile_options(unit_${folder} PRIVATE -O0)
  add_test(NAME unit_${folder} COMMAND unit_${folder})
  set_tests_properties(unit_${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

add_subdirectory(fuzz)
