#pragma once

#include <functional>
#include <optional>

#include "kube/api/partial_object.hpp"
#include "kube/client/request.hpp"

namespace plumb::actors {

/// The requests about one object that an installer may have made, and whose content is Plumb's.
/// Each names the object, so RBAC can confine all of them to it, even the one that creates it.
class KeptObject {
 public:
  KeptObject(const kube::Kind& kind, kube::ObjectKey key) : kind_(kind), key_(std::move(key)) {}

  const kube::Kind& kind() const { return kind_; }
  const kube::ObjectKey& key() const { return key_; }

  kube::Request read() const;
  void note_found(std::string_view object);
  /// What was found is another installation's, so its labels and annotations are not to be kept.
  void note_foreign() { shell_ = {shell_.version}; }
  /// As it was last found.
  const kube::ResourceVersion& version() const { return shell_.version; }

  /// When to make it. One that was there before may have gone in an uninstall, which by then has
  /// also taken Plumb's rights or its life.
  Uptime note_missing(Uptime now);
  /// Makes it empty, with the labels and annotations that it last had.
  kube::Request create() const;
  kube::Request patch(std::string changes) const;

  /// A watch, if none is open and the last began a while ago. `on_news` is called on the
  /// transport's thread.
  std::optional<kube::Request> begin_watch(Uptime now, std::function<void()> on_news);
  void end_watch() { is_watched_ = false; }

 private:
  const kube::Kind& kind_;
  kube::ObjectKey key_;
  kube::PartialObject shell_;
  std::optional<Uptime> create_at_;
  bool is_watched_ = false;
  Uptime next_watch_;
};

}  // namespace plumb::actors
