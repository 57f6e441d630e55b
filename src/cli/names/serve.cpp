#include "cli/names/serve.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "agent/names/name_server.hpp"
#include "cli/subcommand.hpp"
#include "os/files.hpp"
#include "os/self.hpp"

namespace muster::cli {
namespace {

// The URI where clients look for it, for as long as the server lives.
class UriFile {
 public:
  UriFile(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)) {
    struct stat facts{};
    if (path_ == "-") {
      if (!os::write_all(STDOUT_FILENO, text_)) os::throw_errno("cannot write the URI");
    } else if (::stat(path_.c_str(), &facts) == 0 &&
               (!S_ISREG(facts.st_mode) || path_.starts_with("/dev/std"))) {
      os::write_private_file(path_, text_);
    } else {
      replace();
    }
  }
  UriFile(const UriFile&) = delete;
  UriFile& operator=(const UriFile&) = delete;
  ~UriFile() {
    if (made_ && os::try_read_file(path_) == text_) ::unlink(path_.c_str());
  }

 private:
  // With a new file: no reader sees half a URI, and an old file's permissions don't carry over.
  void replace() {
    const std::string draft = path_ + "." + os::random_token(12);
    try {
      os::write_private_file(draft, text_);
      os::check(std::rename(draft.c_str(), path_.c_str()), "cannot write " + path_);
    } catch (const Error& error) {
      ::unlink(draft.c_str());
      throw UsageError(std::string("--report-uri: ") + error.what());
    }
    made_ = true;
  }

  std::string path_;
  std::string text_;
  bool made_ = false;
};

}  // namespace

int serve_names(Arguments arguments) {
  std::string path = "-";
  std::string interfaces = "all";
  unsigned port = 0;
  if (!Subcommand("names serve", "Serves names to launches on any host, until it is interrupted.")
           .optional("--report-uri", &path, "The file to write the URI to; - is stdout")
           .optional("--interface", &interfaces,
                     "Interfaces, addresses or subnets to listen on; all, or none")
           .optional("--port", &port, "The TCP port; by default, any")
           .parse(arguments)) {
    return 0;
  }
  if (port > 65535) throw UsageError("--port takes a number up to 65535");

  os::Loop loop;
  const Handle signals = loop.on_signals({SIGINT, SIGTERM, SIGHUP, SIGPIPE}, [&](int signal) {
    if (signal != SIGPIPE) loop.stop();
  });
  const agent::NameServer server(loop, {.interfaces = interfaces == "none" ? "" : interfaces,
                                        .port = static_cast<std::uint16_t>(port)});
  const UriFile file(path, server.contact().uri() + "\n");
  loop.run();
  return 0;
}

}  // namespace muster::cli
