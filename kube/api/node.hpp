#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/api/selector.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

struct Taint {
  Name key;
  Name value;
  Name effect;

  bool operator==(const Taint&) const = default;
};

struct Node {
  Metadata meta;
  StringMap labels;
  /// Only the taints that prevent scheduling. A cordon counts as one.
  std::vector<Taint> taints;
  PerResource<Amount> allocatable;
  Amount cpu_capacity;
  Amount memory_capacity;
};

using NodePtr = std::shared_ptr<const Node>;

/// Throws `DecodeError`.
Node decode_node(const Json& object);

/// The fields of a pod's spec that select nodes, as one interned string that similar pods share. If
/// the pod `is_pinned`, its node affinity only names its node and is left out.
Name placement_text(const Json& pod_spec, bool is_pinned = false);

/// Which nodes a pod may be scheduled to, leaving aside what runs on them.
class Placement {
 public:
  /// Takes a `placement_text`. Invalid text allows no node.
  explicit Placement(const Name& text);

  bool allows(const Node& node) const;

 private:
  /// Every term must hold. Those on fields see the node's name as `metadata.name`.
  struct Alternative {
    std::vector<Selector::Term> on_labels;
    std::vector<Selector::Term> on_fields;
  };

  struct Toleration {
    Taint taint;
    bool of_any_value = false;
  };

  void decode(const Json& json);
  bool tolerates(const Taint& taint) const;

  Selector required_ = Selector::nothing();
  /// If there are any, one must hold.
  std::vector<Alternative> alternatives_;
  std::vector<Toleration> tolerations_;
};

}  // namespace plumb::kube
