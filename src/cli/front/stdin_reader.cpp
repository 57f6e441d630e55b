#include "cli/front/stdin_reader.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/terminal.hpp"
#include "wire/client.hpp"

namespace muster::cli {

StdinReader::StdinReader(HeadLink& link, std::uint64_t ticket)
    : link_(link),
      ticket_(ticket),
      wishes_(link.messenger().on<wire::WantInput>([this](Name, wire::WantInput wish) {
        wanted_ += wish.bytes;
        if (!next_ && !ended_) watch();
      })) {}

void StdinReader::watch() {
  next_ = link_.loop().when_readable(STDIN_FILENO, [this] { read(); });
}

void StdinReader::read() {
  if (os::in_background(STDIN_FILENO)) {
    // What was typed is for another job. Nothing tells a running one that `fg` has been typed.
    next_ = link_.loop().after(std::chrono::milliseconds(100), [this] { watch(); });
    return;
  }
  std::array<char, 256 << 10> buffer;  // NOLINT(*-member-init): filling it would cost as much.
  const auto count =
      os::read_some(STDIN_FILENO, buffer.data(), std::min<std::uint64_t>(buffer.size(), wanted_));
  if (!count) return;
  wanted_ -= *count;
  ended_ = *count == 0;
  if (ended_ || wanted_ == 0) next_.reset();
  link_.messenger().send(Name::head(), wire::ClientInput{ticket_, {buffer.data(), *count}});
}

}  // namespace muster::cli
