# The real engines on simulated hosts.
add_library(simulator STATIC EXCLUDE_FROM_ALL agent.cpp cable.cpp clock.cpp ranks.cpp world.cpp)
target_link_libraries(simulator PUBLIC muster_core)
target_include_directories(simulator PUBLIC ..)

# For the benchmarks: one very large job.
add_executable(simulate_scale EXCLUDE_FROM_ALL scale.cpp)
target_link_libraries(simulate_scale PRIVATE simulator)

if(MUSTER_TESTS)
  find_package(GTest REQUIRED)
  add_executable(unit_sim faults_test.cpp)
  target_link_libraries(unit_sim PRIVATE simulator GTest::gmock_main)
  add_test(NAME unit_sim COMMAND unit_sim)
endif()
