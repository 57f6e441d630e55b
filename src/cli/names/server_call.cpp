#include "cli/names/server_call.hpp"

#include <fmt/core.h>

namespace muster::cli {
namespace {

[[noreturn]] void throw_line_failure(const Failure& failure) {
  throw Error(failure.message,
              failure.kind == Failure::Kind::invalid ? status::usage : status::internal);
}

}  // namespace

ServerCall::ServerCall(std::function<link::Contact()> locate, Duration patience, Duration limit)
    : line_(loop_, patience,
            {.locate = std::move(locate),
             .opened = [] {},
             .dropped = [] { throw Error("the server hung up"); },
             .failed = throw_line_failure,
             .busy = [] { return true; }}) {
  if (limit > Duration{}) {
    limit_ = loop_.after(limit, [limit] {
      throw Error(fmt::format("no answer in {:g} s", std::chrono::duration<double>(limit).count()),
                  status::timeout);
    });
  }
  line_.want();
  while (!line_.is_open()) loop_.run_once();
}

Duration seconds_of(double seconds, const std::string& option) {
  if (seconds >= 0 && seconds < 1e9) {
    return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
  }
  throw UsageError(option + " takes a number of seconds, from 0 up");
}

}  // namespace muster::cli
