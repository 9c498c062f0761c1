#include "kube/client/protobuf_splitter.hpp"

#include <protozero/varint.hpp>

namespace plumb::kube {
namespace {

/// The start of a field that has a length, as every field of an envelope or a list does.
struct FieldHead {
  std::uint64_t tag = 0;
  std::uint64_t length = 0;
  std::size_t size = 0;
};

constexpr std::uint64_t tag_of(std::uint64_t number) { return number << 3U | 2U; }

Result<std::optional<FieldHead>> read_head(std::string_view bytes) try {
  const char* at = bytes.data();
  const auto tag = protozero::decode_varint(&at, bytes.data() + bytes.size());
  const auto length = protozero::decode_varint(&at, bytes.data() + bytes.size());
  if (tag != tag_of(tag >> 3U)) return fail("the reply has a field of an unexpected type");
  return FieldHead{tag, length, static_cast<std::size_t>(at - bytes.data())};
} catch (const protozero::end_of_buffer_exception&) {
  return std::nullopt;
} catch (const protozero::exception& error) {
  return fail("not protobuf: {}", error.what());
}

}  // namespace

Result<> ProtobufSplitter::feed(std::string_view chunk) {
  std::string_view rest = unread_.append(chunk);
  if (!has_begun_) {
    if (rest.size() < magic.size()) return {};
    if (!rest.starts_with(magic)) return fail("the reply is neither JSON nor protobuf");
    rest.remove_prefix(magic.size());
    has_begun_ = true;
  }
  auto has_read = read_field(rest);
  while (has_read.value_or(false)) has_read = read_field(rest);
  if (!has_read) return fail(std::move(has_read.error()));
  unread_.erase(0, unread_.size() - rest.size());
  return {};
}

Result<bool> ProtobufSplitter::read_field(std::string_view& rest) {
  const auto head = read_head(rest);
  if (!head) return fail(head.error());
  if (!*head) return false;
  const auto [tag, length, head_size] = **head;
  if (list_left_ == 0 && tag == tag_of(2)) {
    list_left_ = length;
    rest.remove_prefix(head_size);
    return true;
  }
  if (length > JsonSplitter::largest_item) {
    return fail("an object in the reply is over {} MiB", JsonSplitter::largest_item >> 20U);
  }
  const auto size = head_size + length;
  if (rest.size() < size) return false;
  const auto content = rest.substr(head_size, length);
  rest.remove_prefix(size);
  if (list_left_ == 0) return true;

  if (size > list_left_) return fail("an object reaches past the end of its list");
  list_left_ -= size;
  if (tag == tag_of(1)) metadata_ = content;
  return tag == tag_of(2) ? on_item_(content).map([] { return true; }) : true;
}

}  // namespace plumb::kube
