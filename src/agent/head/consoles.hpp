#pragma once

#include <map>
#include <memory>

#include "agent/ranks/local_machine.hpp"
#include "core/output/console.hpp"
#include "os/worker.hpp"
#include "wire/client.hpp"

namespace muster::agent {

// Writes jobs' output straight to the descriptors that their callers handed over, and to files.
class Consoles {
 public:
  Consoles(os::Loop& loop, LocalMachine& machine) : loop_(loop), machine_(machine) {}

  // Throws Error unless stdin, stdout and stderr are attached.
  std::unique_ptr<core::Console> open(JobId family, const wire::Submit& submit,
                                      const std::shared_ptr<wire::Attachment>& attachment);

 private:
  class SystemConsole;

  // Jobs that write to one place share a worker, so that their lines don't mix.
  std::shared_ptr<os::Worker> worker_for(const os::Fd& stream);

  os::Loop& loop_;
  LocalMachine& machine_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::weak_ptr<os::Worker>> workers_;
};

}  // namespace muster::agent
