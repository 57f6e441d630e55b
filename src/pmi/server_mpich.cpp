#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "pmi/server.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmi {
namespace {

std::uint32_t fnv1a(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619U;
  return hash;
}

}  // namespace

// Only MPICH, from 4.1 on, asks for these. On one host MPICH 5 then waits for the other ranks in
// shared memory rather than in a barrier, in files that it names after a hash of the job's name.
void Server::notice_get(const std::string& key) {
  if (key != "PMI_hwloc_xmlfile" && key != "PMI_mpi_memory_alloc_kinds") return;
  if (std::exchange(seen_mpich_, true)) return;
  messenger_.send(Name::head(), wire::Waiting{launch_.job});
  remove_later(fmt::format("/dev/shm/mpich_{{shm,vci}}_{:x}_*", fnv1a(job_name(launch_.job))));
}

// MPICH 4 puts the name of a file that it removes once the host's other ranks have opened it.
void Server::notice_put(const std::string& value) {
  constexpr std::string_view stem = "/dev/shm/mpich_shar_tmp";
  constexpr std::size_t length = stem.size() + 6;
  if (!value.starts_with("2F6465762F")) return;
  const std::string path = from_hex(value.substr(0, 2 * length)).value_or("");
  const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (path.size() == length && path.starts_with(stem) &&
      std::ranges::all_of(path.substr(stem.size()), plain)) {
    remove_later(path);
  }
}

void Server::remove_later(const std::string& pattern) {
  try {
    surroundings_.remove_later(pattern);
  } catch (const Error&) {
    // Where there is no room for the note, there is none for the files.
  }
}

}  // namespace muster::pmi
