#include "os/stacks.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "os/fd.hpp"
#include "os/library.hpp"
#include "os/paths.hpp"

namespace muster::os {
namespace {

struct Libdw {
  Library library{"libdw.so.1"};
  MUSTER_IMPORT(library, dwfl_addrmodule);
  MUSTER_IMPORT(library, dwfl_begin);
  MUSTER_IMPORT(library, dwfl_end);
  MUSTER_IMPORT(library, dwfl_frame_pc);
  MUSTER_IMPORT(library, dwfl_getthread_frames);
  MUSTER_IMPORT(library, dwfl_linux_proc_attach);
  MUSTER_IMPORT(library, dwfl_linux_proc_find_elf);
  MUSTER_IMPORT(library, dwfl_linux_proc_report);
  MUSTER_IMPORT(library, dwfl_module_addrname);
  MUSTER_IMPORT(library, dwfl_module_info);
  MUSTER_IMPORT(library, dwfl_report_end);
};

std::string readable_name(std::string_view symbol) {
  std::string bare(symbol.substr(0, symbol.find('@')));
  if (!bare.starts_with("_Z")) return bare;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(bare.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? demangled.get() : bare;
}

void release(pid_t pid, int signal) { ::ptrace(PTRACE_DETACH, pid, nullptr, long{signal}); }

}  // namespace

class StackSampler::Unwinder {
 public:
  // The process is stopped, and traced by this thread.
  Stack unwind(pid_t pid) {
    // Separate debug files take far longer to load than a job should stand still.
    const Dwfl_Callbacks callbacks{
        .find_elf = dw_.dwfl_linux_proc_find_elf,
        .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*,
                             const char*, GElf_Word, char**) { return -1; }};
    const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dw_.dwfl_begin(&callbacks),
                                                             dw_.dwfl_end);
    addresses_.clear();
    if (session && dw_.dwfl_linux_proc_report(session.get(), pid) == 0 &&
        dw_.dwfl_report_end(session.get(), nullptr, nullptr) == 0 &&
        dw_.dwfl_linux_proc_attach(session.get(), pid, true) == 0) {
      dw_.dwfl_getthread_frames(session.get(), pid, take_frame, this);
    }
    Stack stack;
    std::ranges::reverse(addresses_);
    for (const Dwarf_Addr address : addresses_) {
      const std::string& name = name_at(session.get(), address);
      if (stack.empty() || name != stack.back() || !name.starts_with('?')) stack.push_back(name);
    }
    // What the C library does before main() is the same everywhere.
    const auto main = std::ranges::find(stack, "main");
    if (main != stack.end()) stack.erase(stack.begin(), main);
    return stack.empty() ? Stack{"(its stack can't be read)"} : stack;
  }

 private:
  static int take_frame(Dwfl_Frame* frame, void* unwinder) {
    constexpr std::size_t deepest = 256;
    Unwinder& self = *static_cast<Unwinder*>(unwinder);
    Dwarf_Addr address = 0;
    bool interrupted = false;
    if (!self.dw_.dwfl_frame_pc(frame, &address, &interrupted)) return DWARF_CB_ABORT;
    // A return address may already lie in the next function.
    self.addresses_.push_back(interrupted ? address : address - 1);
    return self.addresses_.size() < deepest ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  // Looking a name up is slow, and ranks mostly stand at the same places.
  const std::string& name_at(Dwfl* session, Dwarf_Addr address) {
    Dwfl_Module* const module = dw_.dwfl_addrmodule(session, address);
    Dwarf_Addr start = address;
    const std::string file = module == nullptr
                                 ? "no file"
                                 : dw_.dwfl_module_info(module, nullptr, &start, nullptr, nullptr,
                                                        nullptr, nullptr, nullptr);
    std::string& name = names_[{file, address - start}];
    if (!name.empty()) return name;
    const char* const symbol = dw_.dwfl_module_addrname(module, address);
    name = symbol == nullptr ? "?? in " + std::string(name_of(file)) : readable_name(symbol);
    return name;
  }

  Libdw dw_;
  std::vector<Dwarf_Addr> addresses_;
  std::map<std::pair<std::string, Dwarf_Addr>, std::string> names_;
};

StackSampler::StackSampler(Loop& loop, Children& children) : loop_(loop), children_(children) {
  children_.on_traced([this](pid_t pid, int status) { traced(pid, status); });
}

StackSampler::~StackSampler() { children_.on_traced(nullptr); }

void StackSampler::sample(std::vector<pid_t> pids, Duration patience, Done done) {
  rounds_.push_back({std::move(pids), patience, std::move(done)});
  if (rounds_.size() == 1) begin();
}

// All are stopped at once: the picture is of one moment, and ranks that spin leave us the CPU.
void StackSampler::begin() {
  const Round& round = rounds_.front();
  try {
    unwinder_ = std::make_unique<Unwinder>();
    for (const pid_t pid : round.pids) {
      const int refusal = ::ptrace(PTRACE_SEIZE, pid, nullptr, nullptr) < 0 ? errno : 0;
      // It may still be ours from a round that it slept through.
      if (::ptrace(PTRACE_INTERRUPT, pid, nullptr, nullptr) == 0) {
        stacks_[pid] = {"(did not stop in time: it may be stuck in the kernel)"};
        awaited_[pid] = nullptr;
      } else {
        stacks_[pid] = {"(can't be traced: " + error_text(refusal) + ")"};
      }
    }
  } catch (const Error& error) {
    for (const pid_t pid : round.pids) stacks_[pid] = {"(" + std::string(error.what()) + ")"};
  }
  deadline_ = loop_.after(awaited_.empty() ? Duration{} : round.patience, [this] { end(); });
}

void StackSampler::traced(pid_t pid, int status) {
  const bool stopped = WIFSTOPPED(status);
  const int signal = stopped && status >> 16 == 0 ? WSTOPSIG(status) : 0;
  const auto awaited = awaited_.find(pid);
  if (awaited == awaited_.end()) {
    if (stopped) release(pid, signal);
    return;
  }
  if (stopped) {
    stopped_[pid] = signal;
  } else {
    stopped_.erase(pid);
    stacks_[pid] = {"(exited)"};
  }
  awaited->second = loop_.after({}, [this, pid] { read(pid); });
}

void StackSampler::read(pid_t pid) {
  if (stopped_.contains(pid)) stacks_[pid] = unwinder_->unwind(pid);
  awaited_.erase(pid);
  if (awaited_.empty()) end();
}

void StackSampler::end() {
  for (const auto& [pid, signal] : std::exchange(stopped_, {})) release(pid, signal);
  awaited_.clear();
  deadline_.reset();
  unwinder_.reset();
  rounds_.front().done(std::exchange(stacks_, {}));
  rounds_.pop_front();
  if (!rounds_.empty()) begin();
}

}  // namespace muster::os
