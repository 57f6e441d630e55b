#include "tune/program_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "os/paths.hpp"

namespace muster::tune {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t most_records = 1024;

}  // namespace

bool Linkage::needs(std::string_view prefix) const {
  return std::ranges::any_of(needed, [&](const auto& name) { return name.starts_with(prefix); });
}

ProgramFile::ProgramFile(const std::string& path) {
  // Merely opening a FIFO or a device can disturb it.
  if (!os::is_regular_file(path)) return;
  file_ = os::Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  start_ = read(0, page_bytes);
}

bool ProgramFile::is_binary() const { return start_.starts_with(ELFMAG); }

std::string ProgramFile::read(std::uint64_t offset, std::size_t size) const {
  if (offset <= start_.size() && size <= start_.size() - offset) return start_.substr(offset, size);
  std::string bytes(size, '\0');
  const auto count =
      file_ ? ::pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset)) : 0;
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

template <class Record>
std::vector<Record> ProgramFile::records(std::uint64_t offset, std::size_t count) const {
  const std::string bytes = read(offset, std::min(count, most_records) * sizeof(Record));
  std::vector<Record> found(bytes.size() / sizeof(Record));
  std::copy_n(bytes.data(), found.size() * sizeof(Record), reinterpret_cast<char*>(found.data()));
  return found;
}

Linkage ProgramFile::linkage() const {
  const auto header = records<Elf64_Ehdr>(0, 1);
  if (!is_binary() || header.empty() || header[0].e_ident[EI_CLASS] != ELFCLASS64) return {};
  const auto segments = records<Elf64_Phdr>(header[0].e_phoff, header[0].e_phnum);
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};
  const auto entries = records<Elf64_Dyn>(dynamic->p_offset, dynamic->p_filesz / sizeof(Elf64_Dyn));
  const auto table = std::ranges::find(entries, Elf64_Sxword{DT_STRTAB}, &Elf64_Dyn::d_tag);
  if (table == entries.end()) return {};
  const auto address = table->d_un.d_ptr;
  const auto holder = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return {};

  const auto text = [&](const Elf64_Dyn& entry, std::size_t longest) {
    const auto bytes =
        read(address - holder->p_vaddr + holder->p_offset + entry.d_un.d_val, longest);
    return bytes.substr(0, bytes.find('\0'));
  };
  Linkage linkage;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_NEEDED) linkage.needed.push_back(text(entry, 512));
    if (entry.d_tag == DT_RPATH) linkage.rpath = text(entry, 8 * page_bytes);
    if (entry.d_tag == DT_RUNPATH) linkage.runpath = text(entry, 8 * page_bytes);
  }
  return linkage;
}

}  // namespace muster::tune
