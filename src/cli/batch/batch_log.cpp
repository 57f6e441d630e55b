#include "cli/batch/batch_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/self.hpp"

namespace muster::cli {
namespace {

constexpr std::uint32_t log_version = 1;
constexpr std::string_view record_start = R"({"version":)";

// The library would make 0 of a status of 0.5, or of 2^32.
std::uint32_t number_in(const nlohmann::json& record, const std::string& key) {
  const nlohmann::json& number = record.at(key);
  if (!number.is_number_unsigned() || number.get<std::uint64_t>() > UINT32_MAX) {
    throw UsageError(fmt::format("the {} is not a whole number from 0 to {}", key, UINT32_MAX));
  }
  return number.get<std::uint32_t>();
}

void apply_record(const nlohmann::json& record, BatchHistory& history) {
  if (number_in(record, "version") > log_version) {
    throw UsageError("a newer Muster wrote this record");
  }
  if (record.contains("batch")) {
    if (!record.at("resumed").get<bool>()) history.succeeded.clear();
  } else if (number_in(record, "status") == 0) {
    history.succeeded.emplace(json_string(record.at("command").get_ref<const std::string&>()),
                              number_in(record, "repeat"));
  }
}

// After a crash of the whole host, a file may end in zeros.
bool is_torn(std::string_view line) {
  line = line.substr(0, line.find('\0'));
  return line.starts_with(record_start) || record_start.starts_with(line);
}

}  // namespace

bool BatchHistory::has_succeeded(const BatchJob& job) const {
  return succeeded.contains({json_string(job.command), job.repeat});
}

BatchHistory parse_batch_log(std::string_view text, std::string_view name) {
  BatchHistory history;
  const std::size_t end = text.find_last_not_of(" \t\r\n") + 1;
  std::size_t number = 0;
  for (const std::string_view line : split(text.substr(0, end), '\n')) {
    ++number;
    if (trim(line).empty()) continue;
    const auto start = static_cast<std::size_t>(line.data() - text.data());
    const auto record = nlohmann::json::parse(line, nullptr, false);
    if (record.is_discarded() && start + line.size() == end && is_torn(line)) break;
    try {
      apply_record(record, history);
    } catch (const nlohmann::json::exception&) {
      throw UsageError(fmt::format("{}:{}: this is not a record of a batch log", name, number));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}:{}: {}", name, number, error.what()));
    }
    history.whole_bytes = start + line.size();
  }
  return history;
}

BatchLog::BatchLog(std::string path)
    : path_(std::move(path)), file_(os::open_for_writing(path_, O_APPEND)) {
  struct stat info{};
  if (::fstat(file_.get(), &info) < 0 || !S_ISREG(info.st_mode)) return;
  // Some network file systems have no locks, which is no reason to refuse.
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
    throw UsageError("another batch is writing to " + path_);
  }
  const std::string text = os::read_file(path_, SIZE_MAX);
  history_ = parse_batch_log(text, path_);
  if (text.substr(history_.whole_bytes) == "\n" && history_.whole_bytes > 0) return;
  os::check(::ftruncate(file_.get(), static_cast<off_t>(history_.whole_bytes)),
            "cannot write " + path_);
  if (history_.whole_bytes > 0) append("");
}

void BatchLog::begin(const std::string& batch_file, std::size_t jobs, bool resumed) {
  append(fmt::format(R"({}{},"batch":{},"jobs":{},"resumed":{},"time":"{}"}})", record_start,
                     log_version, json_string(batch_file), jobs, resumed, os::local_time()));
}

void BatchLog::add(const BatchJob& job, unsigned attempt, int status, Duration took) {
  append(fmt::format(
      R"({}{},"line":{},"command":{},"repeat":{},"attempt":{},"status":{},"seconds":{},"time":"{}"}})",
      record_start, log_version, job.line, json_string(job.command), job.repeat, attempt, status,
      to_seconds(took), os::local_time()));
}

void BatchLog::append(const std::string& record) {
  if (!os::write_all(file_.get(), record + "\n")) os::throw_errno("cannot write " + path_);
}

}  // namespace muster::cli
