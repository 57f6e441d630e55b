#pragma once

#include <cereal/cereal.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <type_traits>

#include "base/error.hpp"
#include "wire/codec.hpp"

// cereal archives over memory. Unlike cereal's own, the reader trusts no length.
namespace muster::wire {

class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
 public:
  explicit Writer(Bytes& out) : OutputArchive(this), out_(out) {}
  void write(const void* data, std::size_t size) {
    out_.append(static_cast<const char*>(data), size);
  }

 private:
  Bytes& out_;
};

class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
 public:
  explicit Reader(std::string_view in) : InputArchive(this), in_(in) {}
  [[nodiscard]] std::size_t left() const { return in_.size(); }
  static void require(bool condition) {
    if (!condition) throw Error("got a damaged message");
  }
  void read(void* data, std::size_t size) {
    require(size <= in_.size());
    in_.remove_prefix(in_.copy(static_cast<char*>(data), size));
  }

 private:
  std::string_view in_;
};

template <class Number>
  requires std::is_arithmetic_v<Number>
void save(Writer& writer, const Number& number) {
  writer.write(&number, sizeof number);
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void load(Reader& reader, Number& number) {
  std::conditional_t<std::is_same_v<Number, bool>, std::uint8_t, Number> raw{};
  reader.read(&raw, sizeof raw);
  number = static_cast<Number>(raw);
}

template <class T>
void save(Writer& writer, const cereal::SizeTag<T>& tag) {
  writer(static_cast<std::uint32_t>(tag.size));
}

template <class T>
void load(Reader& reader, cereal::SizeTag<T>& tag) {
  std::uint32_t size = 0;
  reader(size);
  Reader::require(size <= reader.left());  // Every element takes at least a byte.
  tag.size = size;
}

template <class T>
void save(Writer& writer, const cereal::BinaryData<T>& block) {
  writer.write(block.data, block.size);
}

template <class T>
void load(Reader& reader, cereal::BinaryData<T>& block) {
  reader.read(block.data, block.size);
}

template <class Archive, class T>
void serialize(Archive& archive, cereal::NameValuePair<T>& pair) {
  archive(pair.value);
}

template <class Message>
Bytes encode(const Message& message) {
  Bytes bytes;
  Writer{bytes}(message);
  return bytes;
}

template <class Message>
Message decode(std::string_view bytes) {
  Message message;
  Reader reader(bytes);
  reader(message);
  Reader::require(reader.left() == 0);
  return message;
}

}  // namespace muster::wire

CEREAL_SETUP_ARCHIVE_TRAITS(muster::wire::Reader, muster::wire::Writer)

// NOLINTNEXTLINE(*-macro-usage): explicit instantiation has no other shorthand.
#define MUSTER_CODEC(Message)            \
  template Bytes encode(const Message&); \
  template Message decode(std::string_view)
