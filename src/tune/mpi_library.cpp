#include "tune/mpi_library.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"

namespace muster::tune {
namespace {

bool names_mpi(std::string_view library) {
  return library.starts_with("libmpi.so") || library.starts_with("libmpich.so") ||
         library.starts_with("libmpi_abi.so");
}

// These lead to no MPI, and most programs need nothing else.
bool is_basic(std::string_view library) {
  constexpr std::array stems{"libc.",    "libm.",     "ld-",        "libstdc++.", "libgcc_s.",
                             "libdl.",   "librt.",    "libz.",      "libtinfo.",  "libpthread.",
                             "libutil.", "libexpat.", "libselinux."};
  return std::ranges::any_of(stems, [&](const char* stem) { return library.starts_with(stem); });
}

// Looks where ld.so(8) does, in its order.
class Loader {
 public:
  struct Object {
    std::string path;
    Linkage linkage;
    std::vector<std::string> inherited;  // The DT_RPATH of those that led to it.

    [[nodiscard]] std::vector<std::string> folders(std::string_view list) const {
      std::vector<std::string> found;
      for (std::string_view entry : split(list, ':')) {
        const bool relative = entry.starts_with("$ORIGIN") || entry.starts_with("${ORIGIN}");
        if (relative) entry.remove_prefix(std::min(entry.find('/'), entry.size()));
        if (relative || !entry.empty()) {
          found.push_back((relative ? os::folder_of(os::real_path(path)) : "").append(entry));
        }
      }
      return found;
    }
  };

  Loader(const Environment& environment, const std::string& directory)
      : library_path_(lookup(environment, "LD_LIBRARY_PATH").value_or("")), directory_(directory) {}

  std::optional<Object> load(const std::string& name, const Object& by) {
    auto rpath = by.folders(by.linkage.rpath);
    rpath.insert(rpath.end(), by.inherited.begin(), by.inherited.end());
    auto folders = by.linkage.runpath.empty() ? rpath : std::vector<std::string>{};
    for (const std::string& list : {library_path_, by.linkage.runpath}) {
      std::ranges::move(by.folders(list), std::back_inserter(folders));
    }
    const auto open = [&](const std::string& path) -> std::optional<Object> {
      const ProgramFile file(path);
      if (!file.is_binary()) return std::nullopt;
      return Object{path, file.linkage(), rpath};
    };
    if (name.starts_with('/')) return open(name);
    for (const std::string& folder : folders) {
      const std::string base = folder.starts_with('/') ? "" : directory_ + "/";
      if (auto object = open(base + folder + "/" + name)) return object;
    }
    return open(cached(name));
  }

 private:
  // The cache ends in a table of whole paths. Nothing if it offers a choice.
  std::string cached(const std::string& name) {
    if (!cache_) cache_ = os::try_read_file("/etc/ld.so.cache").value_or("");
    const std::string ending = "/" + name + '\0';
    std::string path;
    for (auto at = cache_->find(ending); at != std::string::npos;
         at = cache_->find(ending, at + 1)) {
      const std::string found = os::real_path(cache_->c_str() + cache_->rfind('\0', at) + 1);
      if (!path.empty() && path != found) return {};
      path = found;
    }
    return path;
  }

  std::string library_path_;
  const std::string& directory_;
  std::optional<std::string> cache_;
};

}  // namespace

std::optional<MpiLibrary> find_mpi_library(const std::string& path, const Linkage& linkage,
                                           const Environment& environment,
                                           const std::string& directory) {
  constexpr std::size_t most_libraries = 48;
  Loader loader(environment, directory);
  std::set<std::string> seen;
  for (std::deque<Loader::Object> queue{{path, linkage}}; !queue.empty(); queue.pop_front()) {
    const Loader::Object& object = queue.front();
    const auto& needed = object.linkage.needed;
    if (const auto name = std::ranges::find_if(needed, names_mpi); name != needed.end()) {
      const auto mpi = loader.load(*name, object);
      if (!mpi) return std::nullopt;
      const bool open_mpi = mpi->linkage.needs("libopen-pal") || mpi->linkage.needs("libopen_mpi");
      return MpiLibrary{open_mpi ? MpiLibrary::Family::open_mpi : MpiLibrary::Family::mpich,
                        os::real_path(mpi->path), mpi->linkage};
    }
    for (const std::string& name : needed) {
      if (is_basic(name) || seen.size() == most_libraries || !seen.insert(name).second) continue;
      if (auto library = loader.load(name, object)) queue.push_back(std::move(*library));
    }
  }
  return std::nullopt;
}

}  // namespace muster::tune
