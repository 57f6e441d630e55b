add_library(fuzz_parsers OBJECT files.cpp parsers.cpp protocols.cpp texts.cpp)
target_link_libraries(fuzz_parsers PUBLIC muster_cli)
target_include_directories(fuzz_parsers PUBLIC ..)

add_executable(fuzz_replay replay.cpp)
target_link_libraries(fuzz_replay PRIVATE fuzz_parsers)
add_test(NAME fuzz_corpus COMMAND fuzz_replay ${CMAKE_CURRENT_SOURCE_DIR}/corpus)

# Only the fuzz preset can link this.
add_executable(fuzz EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(fuzz PRIVATE fuzz_parsers)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
