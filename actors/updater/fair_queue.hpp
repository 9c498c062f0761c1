#pragma once

#include <deque>
#include <map>

#include "kube/api/metadata.hpp"

namespace plumb::actors {

/// Orders the VPAs that wait for a permit, so that no tenant can starve the others. Urgent VPAs go
/// first, but every second permit goes to a namespace with nothing urgent. Within each class,
/// namespaces are served round-robin.
class FairQueue {
 public:
  /// Does nothing if the VPA is waiting already, unless it has become urgent.
  void push(const kube::ObjectKey& vpa, bool is_urgent);

  /// The queue must not be empty.
  kube::ObjectKey pop();

  bool empty() const { return waiting_.empty(); }
  std::size_t size() const { return waiting_.size(); }

 private:
  struct Rotation {
    std::deque<Name> namespaces;
    std::map<Name, std::deque<Name>> vpas;

    /// Takes that namespace's first VPA, and puts the namespace last.
    kube::ObjectKey serve(const std::deque<Name>::iterator& ns);
  };

  Rotation urgent_;
  Rotation routine_;
  /// Whether each is urgent.
  std::map<kube::ObjectKey, bool> waiting_;
  /// Set if the last turn was an urgent one, to its namespace.
  std::optional<Name> last_urgent_;
};

}  // namespace plumb::actors
