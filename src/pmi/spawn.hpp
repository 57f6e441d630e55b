#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pmi/codec.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmi {

// What a rank asks to have spawned.
struct SpawnOrder {
  struct Command {
    std::vector<std::string> argv;
    std::int64_t count = 0;
    std::vector<Message::Field> info;
  };
  std::vector<Command> commands;
  std::map<std::string, std::string> preset;

  // Takes in a PMI-2 request, or the next of PMI-1's blocks. True if that was all. Throws Error.
  bool read(Version version, const Message& message);
  // What to ask of the head. Throws Error for a bad count or info key.
  [[nodiscard]] wire::Spawn request(
      const wire::Launch& launch, Rank parent,
      const std::function<std::string(const std::string& path)>& read_file) const;
};

}  // namespace muster::pmi
