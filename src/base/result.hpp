#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace muster {

// Why a request got no result.
struct Failure {
  enum class Kind : std::uint8_t {
    failed,
    invalid,
    not_found,
    exists,
    denied,
    timeout,
    unreachable,  // The peer, or the link to it, is gone.
    unsupported,
  };

  Kind kind = Kind::failed;
  std::string message;

  void serialize(auto& archive) { archive(kind, message); }
};

// The answer to a request.
template <class T>
class Result {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a handler returns either one as it is.
  Result(T value) : value_(std::move(value)) {}
  Result(Failure failure) : failure_(std::move(failure)) {}
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const { return value_.has_value(); }
  T& operator*() { return value_.value(); }
  const T& operator*() const { return value_.value(); }
  T* operator->() { return &value_.value(); }
  const T* operator->() const { return &value_.value(); }
  [[nodiscard]] const Failure& failure() const { return failure_; }

 private:
  std::optional<T> value_;
  Failure failure_;
};

}  // namespace muster
