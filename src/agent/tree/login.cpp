#include "agent/tree/login.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "agent/tree/greeting.hpp"
#include "agent/tree/host_variables.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace muster::agent {
namespace {

constexpr const char* own_program = "/proc/self/exe";

// The copy goes where programs may run, and is removed however the agent ends. Nothing is made
// before our answer, so that we know when the shell must no longer be killed.
constexpr const char* receive_program = R"(
printf '{mark}'; read -r _ || exit
copy=; trap 'exec rm -rf "$copy"' EXIT; trap exit HUP INT PIPE TERM
for place in "$TMPDIR" /tmp /dev/shm "$HOME"; do
  copy=$(test -n "$place" && mktemp -d "$place/muster-XXXXXX" 2>/dev/null) || continue
  : >"$copy/muster" && chmod 700 "$copy/muster" && test -x "$copy/muster" && break
  rm -rf "$copy"; copy=
done
test -n "$copy" || {{ echo 'there is no folder to run it from' >&2; exit 126; }}
head -c {size} >"$copy/muster" && "$copy/muster" --as-agent {edition}
)";

}  // namespace

std::string Login::script(const wire::Welcome& welcome, bool send) {
  // The braces make sh read all of it before it runs any.
  std::string text = fmt::format("{{ printf '{}'\nexport {}={}\n", greeting::shell_runs,
                                 greeting::welcome_variable, greeting::pack(welcome));
  for (const auto& [name, value] : gpu_choice()) {
    text += fmt::format("export {}={}\n", name, quote_words({value}));
  }
  if (!send) {
    text += fmt::format(
        R"(for m in {} muster; do command -v "$m" >/dev/null && exec "$m" --as-agent {}; done)",
        quote_words({welcome.start.agent_path}), greeting::edition());
  }
  struct stat program{};
  os::check(::stat(own_program, &program), own_program);
  return text +
         fmt::format(receive_program, fmt::arg("mark", greeting::wants_program),
                     fmt::arg("size", program.st_size), fmt::arg("edition", greeting::edition())) +
         "exit; }\n";
}

Login::Login(os::Loop& loop, os::Command& command, std::string script, Events events)
    : loop_(loop),
      events_(std::move(events)),
      transcript_(loop, std::move(errors_.reader)),
      unsent_(std::move(script)) {
  command.descriptors = {{input_.reader.get(), STDIN_FILENO},
                         {output_.writer.get(), STDOUT_FILENO},
                         {errors_.writer.get(), STDERR_FILENO}};
  os::set_nonblocking(input_.writer.get());
  os::set_nonblocking(output_.reader.get());
  write();
}

void Login::started(std::unique_ptr<os::Child> child) {
  input_.reader.close();
  output_.writer.close();
  errors_.writer.close();
  readable_ = loop_.when_readable(output_.reader.get(), [this] { read(); });
  child_ = std::move(child);
  child_->on_exit([this](const os::Exit& exit) {
    std::string words = transcript_.take();
    read_rest();
    // nologin, for one, gives its reason on stdout.
    if (words.empty() && stage_ == Stage::connecting)
      words = trim(split(trim(heard_), '\n').back());
    const auto ended = events_.ended;
    ended(stage_, exit, words);
  });
}

bool Login::hang_up() {
  read_rest();
  readable_.reset();
  writable_.reset();
  input_.writer.close();
  output_.reader.close();
  return stage_ != Stage::connecting;
}

void Login::read_rest() {
  if (!readable_) return;
  std::array<char, 65536> rest{};
  heard_.append(rest.data(),
                os::read_some(output_.reader.get(), rest.data(), rest.size()).value_or(0));
  if (stage_ == Stage::connecting && skip_past(greeting::shell_runs)) stage_ = Stage::in_shell;
}

void Login::read() {
  std::array<char, 4096> buffer{};
  const auto count = os::read_some(output_.reader.get(), buffer.data(), buffer.size());
  if (count == 0U) readable_.reset();
  if (heard_.size() > buffer.size()) heard_.erase(0, heard_.size() - buffer.size());
  heard_.append(buffer.data(), count.value_or(0));

  if (stage_ == Stage::connecting && skip_past(greeting::shell_runs)) stage_ = Stage::in_shell;
  if (stage_ == Stage::in_shell && skip_past(greeting::wants_program)) {
    stage_ = Stage::sending;
    transcript_.take();
    unsent_ += '\n';
    program_ = os::Fd(os::check(::open(own_program, O_RDONLY | O_CLOEXEC), own_program));
    write();
  }
  if (!skip_past(greeting::agent_runs)) return;
  stage_ = Stage::running;
  transcript_.take();
  readable_.reset();
  writable_.reset();
  program_.close();
  const auto running = events_.running;
  running(
      link::pipe_stream(std::move(output_.reader), std::move(input_.writer), std::move(heard_)));
}

bool Login::skip_past(std::string_view mark) {
  const auto place = heard_.find(mark);
  if (place != std::string::npos) heard_.erase(0, place + mark.size());
  return place != std::string::npos;
}

void Login::write() {
  if (unsent_.empty() && program_) {
    unsent_.resize(65536);
    unsent_.resize(os::read_some(program_.get(), unsent_.data(), unsent_.size()).value_or(0));
    if (unsent_.empty()) program_.close();
  }
  const auto count = os::write_some(input_.writer.get(), unsent_);
  unsent_.erase(0, count.value_or(0));
  if (!count || (unsent_.empty() && !program_)) {
    writable_.reset();
  } else if (!writable_) {
    writable_ = loop_.when_writable(input_.writer.get(), [this] { write(); });
  }
}

}  // namespace muster::agent
