#include "pmix/library.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <hwloc.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "pmix/helper.hpp"

namespace muster::pmix {
namespace {

// While libpmix starts, the socket that it is to listen on.
thread_local int substitute_listener = -1;  // NOLINT(*-avoid-non-const-global-variables)

// Makes a socket, and calls bind or connect on it. The folder's own path might be too long.
os::Fd open_in(const os::Fd& folder, decltype(&::connect) call) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/socket", folder.get());
  os::Fd socket(os::check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  os::check(call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "cannot reach libpmix");
  return socket;
}

void release_held(void* held) { Completion::run(PMIX_SUCCESS, held); }

}  // namespace

void* Completion::hold(std::function<void()> task) {
  return std::make_unique<std::function<void()>>(std::move(task)).release();
}

void Completion::run(pmix_status_t /*status*/, void* held) {
  const std::unique_ptr<std::function<void()>> task(static_cast<std::function<void()>*>(held));
  if (task) (*task)();
}

Library::Library(Api api, const pmix_server_module_t& upcalls, const std::string& folder,
                 const std::string& host_name)
    : api_(std::move(api)),
      folder_(os::check(::open(folder.c_str(), O_PATH | O_CLOEXEC), "cannot open " + folder)) {
  // Later releases have more upcalls, and copy as many as they know.
  struct {
    pmix_server_module_t known;
    std::array<void*, 32> later;
  } module{upcalls, {}};
  Infos settings;
  settings.text(PMIX_SERVER_NSPACE, std::string(server_namespace))
      .rank(PMIX_SERVER_RANK, 0)
      .text(PMIX_HOSTNAME, host_name)
      .flag(PMIX_HOSTNAME_KEEP_FQDN)
      .text(PMIX_SERVER_TMPDIR, folder)
      .text(PMIX_SYSTEM_TMPDIR, folder)
      .flag(PMIX_IOF_LOCAL_OUTPUT, false)
      .flag(PMIX_SERVER_SHARE_TOPOLOGY);
  const os::Fd listener = open_in(folder_, ::bind);
  substitute_listener = listener.get();
  const pmix_status_t status =
      api_.PMIx_server_init(&module.known, settings.data(), settings.count());
  const bool substituted = std::exchange(substitute_listener, -1) < 0;
  check(status, "cannot start libpmix");
  if (!substituted) throw Error("cannot keep other users away from this libpmix");
  // The ranks map the topology from shared memory. Its XML would be most of every job's data, of
  // which libpmix leaks several copies with each spawn.
  Infos xml;
  xml.flag(PMIX_HWLOC_XML_V1).flag(PMIX_HWLOC_XML_V2).flag(PMIX_LOCAL_TOPO);
  api_.PMIx_server_deregister_resources(xml.data(), xml.count(), nullptr, nullptr);
}

void Library::check(pmix_status_t status, std::string_view what) const {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return;
  throw Error(fmt::format("{}: {}", what, api_.PMIx_Error_string(status)));
}

os::Fd Library::connect() const { return open_in(folder_, ::connect); }

const std::string& Library::locality(const IdSet& cpus) {
  const auto [known, is_new] = localities_.try_emplace(cpus);
  if (!is_new) return known->second;
  // The bitmap must come from libpmix's own hwloc.
  const struct {
    const os::Library& file;
    MUSTER_IMPORT(file, hwloc_bitmap_alloc);
    MUSTER_IMPORT(file, hwloc_bitmap_list_sscanf);
    MUSTER_IMPORT(file, hwloc_bitmap_free);
  } hwloc{api_.file};
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> bitmap(hwloc.hwloc_bitmap_alloc(),
                                                                         hwloc.hwloc_bitmap_free);
  hwloc.hwloc_bitmap_list_sscanf(bitmap.get(), cpus.text().c_str());
  std::string source = "hwloc";
  const pmix_cpuset_t cpuset{source.data(), bitmap.get()};
  char* text = nullptr;
  api_.PMIx_server_generate_locality_string(&cpuset, &text);
  const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
  if (text != nullptr) known->second = text;
  return known->second;
}

// There is no call for just this, but one that finds nothing to do still calls back from there.
void Library::run_inside(std::function<void()> task) const {
  const pmix_proc_t nobody = Proc{"nobody"}.raw();
  api_.PMIx_server_deregister_client(&nobody, Completion::run, Completion::hold(std::move(task)));
}

void Library::answer(pmix_op_cbfunc_t callback, void* data, pmix_status_t status) const {
  if (callback != nullptr) run_inside([=] { callback(status, data); });
}

void Library::answer(pmix_modex_cbfunc_t callback, void* data, Result<Bytes> result) const {
  const auto bytes = std::make_shared<Bytes>(result ? std::move(*result) : Bytes());
  run_inside([=, status = status_of(result)] {
    callback(status, bytes->empty() ? nullptr : bytes->data(), bytes->size(), data, release_held,
             Completion::hold([bytes] {}));
  });
}

void Library::answer(pmix_info_cbfunc_t callback, void* data, pmix_status_t status,
                     Infos infos) const {
  run_inside([=, kept = std::make_shared<Infos>(std::move(infos))] {
    callback(status, kept->data(), kept->count(), data, release_held, Completion::hold([kept] {}));
  });
}

}  // namespace muster::pmix

// libpmix only listens on TCP, where it takes a client's word for its user id and waits for ever on
// a silent one. The program exports this in place of libc's, to hand it a private socket instead.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int listen(int socket, int backlog) noexcept {
  const int substitute = std::exchange(muster::pmix::substitute_listener, -1);
  if (substitute >= 0 && ::dup3(substitute, socket, O_CLOEXEC) < 0) return -1;
  return static_cast<int>(::syscall(SYS_listen, socket, backlog));
}
