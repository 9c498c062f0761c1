#pragma once

#include <functional>
#include <optional>

#include "kube/api/partial_object.hpp"
#include "kube/client/request.hpp"

namespace plumb::actors {

/// Builds the requests for one object that Helm may have created, and whose content Plumb manages.
/// Every request names the object, even the one that creates it, so RBAC can use `resourceNames`.
class ManagedObject {
 public:
  ManagedObject(const kube::Kind& kind, kube::ObjectKey key) : kind_(kind), key_(std::move(key)) {}

  const kube::Kind& kind() const { return kind_; }
  const kube::ObjectKey& key() const { return key_; }

  kube::Request read() const;
  void note_found(std::string_view object);
  /// The object belongs to another installation, so `create` must not copy its metadata.
  void note_foreign() { metadata_ = {metadata_.version}; }
  /// From the last read.
  const kube::ResourceVersion& version() const { return metadata_.version; }

  /// Returns when to create the object. If it existed before, an uninstall may have deleted it. The
  /// delay gives the uninstall time to stop Plumb or remove its RBAC.
  Uptime note_missing(Uptime now);
  /// Creates the object without content, with the labels and annotations that it last had.
  kube::Request create() const;
  kube::Request patch(std::string changes) const;

  /// A watch, if none is open and the last began a while ago. `on_change` is called on the
  /// transport's thread.
  std::optional<kube::Request> begin_watch(Uptime now, std::function<void()> on_change);
  void end_watch() { is_watched_ = false; }

 private:
  const kube::Kind& kind_;
  kube::ObjectKey key_;
  kube::PartialObject metadata_;
  std::optional<Uptime> create_at_;
  bool is_watched_ = false;
  Uptime next_watch_;
};

}  // namespace plumb::actors
