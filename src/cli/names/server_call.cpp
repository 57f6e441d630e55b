#include "cli/names/server_call.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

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
      throw Error(fmt::format("no answer in {}", format_seconds(limit)), status::timeout);
    });
  }
  line_.want();
  while (!line_.is_open()) loop_.run_once();
}

}  // namespace muster::cli
