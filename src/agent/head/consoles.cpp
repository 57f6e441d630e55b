#include "agent/head/consoles.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>

#include "agent/head/caller_stream.hpp"
#include "link/stream.hpp"
#include "os/fd.hpp"
#include "os/self.hpp"

namespace muster::agent {
namespace {

// The files of one job's output. Only its worker's thread uses this.
class OutputFiles {
 public:
  explicit OutputFiles(mode_t umask) : mode_(0666 & ~umask) {}

  int write(const std::string& path, const Bytes& bytes) {
    constexpr std::size_t most_open = 128;
    if (open_.size() >= most_open && !open_.contains(path)) open_.clear();
    os::Fd& file = open_[path];
    if (!file) {
      const bool first = begun_.insert(path).second;
      std::error_code ignored;  // Opening says what is wrong.
      if (first) create_directories(std::filesystem::path(path).parent_path(), ignored);
      file = os::Fd(::open(
          path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (first ? O_TRUNC : 0), mode_));
    }
    return file && os::write_all(file.get(), bytes) ? 0 : errno;
  }

 private:
  mode_t mode_;
  std::map<std::string, os::Fd> open_;
  std::set<std::string> begun_;
};

}  // namespace

class Consoles::SystemConsole final : public core::Console {
 public:
  SystemConsole(Consoles& consoles, const wire::Submit& submit, std::vector<os::Fd>& streams)
      : consoles_(consoles),
        terminal_(submit.terminal),
        input_(std::make_shared<os::Fd>(std::move(streams[0]))),
        out_{std::move(streams[1])},
        err_{std::move(streams[2])},
        files_(std::make_shared<OutputFiles>(submit.umask)) {}

  [[nodiscard]] const std::shared_ptr<os::Fd>& input() const { return input_; }
  std::string timestamp() override { return os::local_time(); }

  void write(const Destination& destination, Bytes bytes, Written written) override {
    auto done = lifetime_.guard([destination, written = std::move(written)](int error) {
      if (error == 0) return written(nullptr);
      const char* const stream = destination.stream == wire::Stream::out ? "stdout" : "stderr";
      const Trouble trouble{
          error == EPIPE,
          fmt::format("cannot write the job's output to {}: {}",
                      destination.file.empty() ? stream : destination.file, os::error_text(error))};
      written(&trouble);
    });
    if (!destination.file.empty()) {
      if (!file_worker_) file_worker_ = std::make_unique<os::Worker>(consoles_.loop_);
      file_worker_->run([files = files_, path = destination.file,
                         bytes = std::move(bytes)] { return files->write(path, bytes); },
                        std::move(done));
      return;
    }
    const bool out = destination.stream == wire::Stream::out;
    if (terminal_.status_line && (out ? terminal_.out : terminal_.err)) bytes.insert(0, "\033[K");
    Stream& stream = out ? out_ : err_;
    if (!stream.open) {
      auto worker = consoles_.worker_for(stream.fd);
      stream.open.emplace(consoles_.loop_, std::move(stream.fd), std::move(worker));
    }
    stream.open->write(std::move(bytes), std::move(done));
  }

 private:
  struct Stream {
    os::Fd fd;  // Until there is something to write.
    std::optional<CallerStream> open;
  };

  Consoles& consoles_;
  wire::Terminal terminal_;
  std::shared_ptr<os::Fd> input_;
  Stream out_;
  Stream err_;
  std::shared_ptr<OutputFiles> files_;
  std::unique_ptr<os::Worker> file_worker_;
  Lifetime lifetime_;
};

std::unique_ptr<core::Console> Consoles::open(JobId family, const wire::Submit& submit,
                                              const std::shared_ptr<wire::Attachment>& attachment) {
  auto* const streams = dynamic_cast<link::Descriptors*>(attachment.get());
  if (streams == nullptr || streams->fds.size() != 3) {
    throw Error("the agent has no file descriptor left for the job's streams (ulimit -Hn)");
  }
  auto console = std::make_unique<SystemConsole>(*this, submit, streams->fds);
  if (submit.input_passable) machine_.lend_input(family, console->input());
  return console;
}

std::shared_ptr<os::Worker> Consoles::worker_for(const os::Fd& stream) {
  std::erase_if(workers_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<os::Worker>& known = workers_[os::identity(stream.get())];
  auto worker = known.lock();
  if (!worker) known = worker = std::make_shared<os::Worker>(loop_);
  return worker;
}

}  // namespace muster::agent
