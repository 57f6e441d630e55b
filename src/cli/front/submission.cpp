#include "cli/front/submission.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/crew/rank_environment.hpp"
#include "os/self.hpp"
#include "os/terminal.hpp"

namespace muster::cli {

Surroundings own_surroundings() {
  Surroundings surroundings{os::current_environment(), os::current_directory()};
  core::forget_outer_job(surroundings.environment);
  return surroundings;
}

wire::Submit blank_submission() {
  const auto out = os::window_size(STDOUT_FILENO);
  const auto err = os::window_size(STDERR_FILENO);
  const os::WindowSize size = out.value_or(err.value_or(os::WindowSize{}));
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return {.terminal = {.out = out.has_value(),
                       .err = err.has_value(),
                       .joined = os::identity(STDOUT_FILENO) == os::identity(STDERR_FILENO),
                       .rows = size.rows,
                       .columns = size.columns},
          .umask = mask};
}

std::shared_ptr<link::Descriptors> own_streams() {
  auto streams = std::make_shared<link::Descriptors>();
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    streams->fds.push_back(os::Fd::copy_of(fd));
  }
  return streams;
}

}  // namespace muster::cli
