#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "cli/commands/commands.hpp"
#include "cli/front/job_link.hpp"
#include "cli/front/screen.hpp"
#include "cli/subcommand.hpp"
#include "core/output/format.hpp"
#include "os/self.hpp"
#include "os/worker.hpp"

namespace muster::cli {
namespace {

// Shows one subscription's output until the job ends, or until it is interrupted.
class Follower {
 public:
  Follower(JobLink& job, bool labelled)
      : job_(job),
        labelled_(labelled),
        worker_(job.head().loop()),
        pieces_(job.head().messenger().serve<wire::Tapped>(
            [this](wire::Tapped piece, const auto& responder) {
              show(std::move(piece), responder);
            })) {}

  int follow(wire::Subscribe wish) {
    os::Loop& loop = job_.head().loop();
    tap_ = job_.ask(std::move(wish)).tap;
    const Handle signals = loop.on_signals({SIGINT, SIGTERM, SIGHUP}, [this](int) { leave(); });
    while (error_ == 0 && !impatient_ && (unwritten_ > 0 || !(over_ || job_.head().closed()))) {
      loop.run_once();
    }
    if (error_ == EPIPE) return status::signal_base + SIGPIPE;
    errno = error_;
    if (error_ != 0) os::throw_errno("cannot write the job's output");
    if (!over_ && !impatient_)
      complain("muster: the job is gone; the end of its output was missed\n");
    return 0;
  }

 private:
  void show(wire::Tapped piece, const core::Responder<wire::Tapped>& responder) {
    over_ = over_ || piece.last;
    const std::string notice =
        piece.missed == 0 ? ""
                          : fmt::format("muster: missed {} bytes of output by reading too slowly\n",
                                        piece.missed);
    Bytes bytes = std::move(piece.bytes);
    if (labelled_ && !bytes.empty()) {
      const auto source = std::pair(piece.rank, piece.stream);
      Bytes dressed;
      core::append_labelled(dressed, fmt::format("[{}] ", piece.rank), bytes, mid_line_ == source);
      mid_line_ = bytes.ends_with('\n') ? std::nullopt : std::optional(source);
      bytes = std::move(dressed);
    }
    const int fd = piece.stream == wire::Stream::out ? STDOUT_FILENO : STDERR_FILENO;
    ++unwritten_;
    worker_.run(
        [fd, notice, bytes = std::move(bytes)] {
          os::write_all(STDERR_FILENO, notice);
          return os::write_all(fd, bytes) ? 0 : errno;
        },
        [this, responder](int error) {
          --unwritten_;
          error == 0 ? responder.reply({}) : void(error_ = error);
        });
  }

  // What an exclusive tool was sent and did not write returns to the job.
  void leave() {
    if (leaving_) {
      impatient_ = true;
      return;
    }
    leaving_ = job_.head().loop().after(std::chrono::seconds(2), [this] { impatient_ = true; });
    job_.head().messenger().request(Name::head(), wire::Unsubscribe{job_.job(), tap_},
                                    lifetime_.guard([this](const auto&) { over_ = true; }));
  }

  JobLink& job_;
  bool labelled_;
  os::Worker worker_;
  Handle pieces_;
  std::uint64_t tap_ = 0;
  std::optional<std::pair<Rank, wire::Stream>> mid_line_;
  std::size_t unwritten_ = 0;
  int error_ = 0;
  bool over_ = false;
  bool impatient_ = false;
  Handle leaving_;
  Lifetime lifetime_;
};

}  // namespace

int attach_command(Arguments arguments) {
  std::string label;
  std::string ranks;
  bool labelled = false;
  wire::Subscribe wish{.out = false, .err = false};
  if (!Subcommand("attach", "Follows a running job's output.")
           .required("JOB", &label, job_help)
           .optional("--rank", &ranks, "Only these ranks, as in 0-3,7")
           .optional("--stdout", &wish.out, "Only stdout")
           .optional("--stderr", &wish.err, "Only stderr")
           .optional("--exclusive", &wish.exclusive, "Take the output away from the job meanwhile")
           .optional("-l,--label", &labelled, "Start each line with its rank")
           .parse(arguments)) {
    return 0;
  }
  if (!wish.out && !wish.err) wish.out = wish.err = true;
  if (!ranks.empty() && ranks != "all") {
    wish.ranks = IdSet::parse(ranks);
    if (!wish.ranks) throw UsageError("--rank takes ranks such as 0-3,7, not '" + ranks + "'");
  }
  JobLink job(label);
  return Follower(job, labelled).follow(std::move(wish));
}

}  // namespace muster::cli
