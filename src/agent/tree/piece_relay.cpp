#include "agent/tree/piece_relay.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/command.hpp"
#include "os/fd.hpp"

namespace muster::agent {
namespace {

Result<wire::ReadPiece::Reply> read_piece(const wire::ReadPiece& request) {
  try {
    const std::string path =
        request.search_path
            ? os::find_program(request.name, {{"PATH", *request.search_path}}, request.directory)
            : request.name;
    const std::string what = "cannot read " + path;
    const os::Fd file(os::check(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), what));
    struct stat info{};
    os::check(::fstat(file.get(), &info), what);
    if (!S_ISREG(info.st_mode)) throw Error(path + " is not a plain file");
    wire::ReadPiece::Reply piece{static_cast<std::uint64_t>(info.st_size), info.st_mode & 0777U,
                                 Bytes(wire::ReadPiece::size, '\0')};
    piece.bytes.resize(os::check(::pread(file.get(), piece.bytes.data(), piece.bytes.size(),
                                         static_cast<off_t>(request.offset)),
                                 what));
    return piece;
  } catch (const Error& error) {
    const int code = error.status();
    return Failure{code == status::not_found        ? Failure::Kind::not_found
                   : code == status::not_executable ? Failure::Kind::denied
                                                    : Failure::Kind::failed,
                   error.what()};
  }
}

}  // namespace

PieceRelay::PieceRelay(core::Messenger& messenger)
    : messenger_(messenger),
      handler_(messenger.serve<wire::ReadPiece>([this](const auto& request, const auto& asker) {
        messenger_.self() == Name::head() ? asker.answer(read_piece(request))
                                          : relay(request, asker);
      })) {}

void PieceRelay::relay(const wire::ReadPiece& request,
                       const core::Responder<wire::ReadPiece>& asker) {
  Piece& piece = pieces_[request];
  if (piece.content) return asker.reply(*piece.content);
  piece.askers.push_back(asker);
  if (piece.askers.size() > 1) return;
  messenger_.request(messenger_.router().parent(), request,
                     lifetime_.guard([this, request](Result<wire::ReadPiece::Reply> result) {
                       arrived(request, std::move(result));
                     }));
}

void PieceRelay::arrived(const wire::ReadPiece& request, Result<wire::ReadPiece::Reply> result) {
  constexpr std::size_t most_kept = 64;
  Piece& piece = pieces_.at(request);
  for (const auto& asker : std::exchange(piece.askers, {})) asker.answer(result);
  if (!result || messenger_.router().branches().empty()) {
    pieces_.erase(request);
    return;
  }
  piece.content = std::move(*result);
  kept_.push_back(request);
  keep_at_most(most_kept);
  expiry_ = messenger_.scheduler().after(std::chrono::seconds(2), [this] { keep_at_most(0); });
}

void PieceRelay::keep_at_most(std::size_t count) {
  for (; kept_.size() > count; kept_.pop_front()) pieces_.erase(kept_.front());
}

}  // namespace muster::agent
