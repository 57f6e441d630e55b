#pragma once

#include <string_view>

// A function for each parser. It may throw Error, which is how bad input is refused; anything else
// that goes wrong is a fault. Where input is accepted, it checks what must hold of the result.
namespace muster::fuzz {

void pmi1(std::string_view input);
void pmi2(std::string_view input);
void frames(std::string_view input);
void messages(std::string_view input);

void host_list(std::string_view input);
void hostfile(std::string_view input);
void rankfile(std::string_view input);
void rank_set(std::string_view input);
void words(std::string_view input);
void batch_log(std::string_view input);
void contact(std::string_view input);

void batch_file(std::string_view input);
void options(std::string_view input);
void mca_file(std::string_view input);
void program_file(std::string_view input);

// Runs the parser that has the name of a folder of corpus/. True if it accepted the input.
bool parse(std::string_view parser, std::string_view input);

// Aborts unless `holds`.
void require(bool holds, std::string_view what);

}  // namespace muster::fuzz
