#pragma once

#include "kube/client/json_splitter.hpp"

namespace plumb::kube {

/// Does for a list in Kubernetes' protobuf encoding what `JsonSplitter` does for one in JSON.
class ProtobufSplitter {
 public:
  /// Every such reply begins with it.
  static constexpr std::string_view magic{"k8s\0", 4};

  explicit ProtobufSplitter(JsonSplitter::OnItem on_item) : on_item_(std::move(on_item)) {}

  Result<> feed(std::string_view chunk);

  /// The list's `ListMeta`, but only once the last item has come.
  std::string_view metadata() const { return list_left_ == 0 ? metadata_ : std::string_view{}; }

 private:
  /// Takes one field off the front. False if more of it has yet to come.
  Result<bool> read_field(std::string_view& rest);

  JsonSplitter::OnItem on_item_;
  std::string unread_;
  std::string metadata_;
  bool has_begun_ = false;
  /// How many bytes of the list, which is one field of an envelope, are still to come.
  std::uint64_t list_left_ = 0;
};

}  // namespace plumb::kube
