#include <netinet/in.h>

#include <cstring>

#include "pmix/upcalls/upcalls.hpp"

namespace muster::pmix {
namespace {

// Open MPI 4 packs the help file, the topic and last the text, which follows its own length.
wire::Notice read_packed_help(std::string_view bytes) {
  for (std::size_t start = 4; start < bytes.size(); ++start) {
    std::uint32_t length = 0;
    std::memcpy(&length, &bytes[start - 4], sizeof length);
    if (ntohl(length) != bytes.size() - start) continue;
    return {.key = std::string(bytes.substr(0, start - 4)),
            .text = std::string(bytes.substr(start, bytes.size() - start - 1))};
  }
  return {};
}

wire::Notice read_notice(const Directives& content, const Directives& directives) {
  const pmix_value_t* const packed = content.find(PMIX_LOG_MSG);
  if (packed != nullptr && packed->type == PMIX_BYTE_OBJECT) {
    return read_packed_help({packed->data.bo.bytes, packed->data.bo.size});
  }
  wire::Notice notice;
  for (const char* const key : {PMIX_LOG_STDERR, PMIX_LOG_STDOUT, PMIX_LOG_MSG}) {
    notice.text += content.text(key).value_or("");
  }
  const auto file = directives.text(PMIX_LOG_KEY);
  const auto topic = directives.text(PMIX_LOG_VAL);
  if (file && topic) notice.key = *file + " " + *topic;
  return notice;
}

pmix_status_t write_log(const pmix_proc_t* client, const pmix_info_t* content, std::size_t size,
                        const pmix_info_t* directives, std::size_t count,
                        pmix_op_cbfunc_t /*callback*/, void* /*data*/) {
  const wire::Notice notice = read_notice({content, size}, {directives, count});
  if (notice.text.empty() || client == nullptr) return PMIX_ERR_NOT_SUPPORTED;
  const pmix_status_t status =
      defer_for_rank(*client, [notice](Server& server, const wire::Party& who) {
        server.messenger().send(Name::head(), wire::Notice{who.job, notice.key, notice.text});
      });
  return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
}

void on_log(const pmix_proc_t* client, const pmix_info_t* content, std::size_t size,
            const pmix_info_t* directives, std::size_t count, pmix_op_cbfunc_t callback,
            void* data) {
  const pmix_status_t status =
      write_log(client, content, size, directives, count, nullptr, nullptr);
  Server::defer([=](Server& server) {
    server.library().answer(callback, data,
                            status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status);
  });
}

}  // namespace

void offer_log(pmix_server_module_t& upcalls) { upcalls.log = on_log; }

// Up to release 5, a log goes through this pointer first. Behind it, Debian's build never makes the
// upcall, and other builds drop a message if any job has sent it before.
void take_over_log(const Api& api) {
  if (void* const entry = api.file.find("pmix_plog")) {
    *static_cast<decltype(&write_log)*>(entry) = write_log;
  }
}

}  // namespace muster::pmix
