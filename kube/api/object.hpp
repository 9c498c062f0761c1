#pragma once

#include <variant>

#include "kube/api/checkpoint.hpp"
#include "kube/api/config_map.hpp"
#include "kube/api/disruption_budget.hpp"
#include "kube/api/event.hpp"
#include "kube/api/hpa.hpp"
#include "kube/api/lease.hpp"
#include "kube/api/limit_range.hpp"
#include "kube/api/namespace.hpp"
#include "kube/api/node.hpp"
#include "kube/api/pod.hpp"
#include "kube/api/quota.hpp"
#include "kube/api/vpa.hpp"
#include "kube/api/workload.hpp"

namespace plumb::kube {

/// Any object that Plumb watches.
using Object = std::variant<PodPtr, VpaPtr, CheckpointPtr, WorkloadPtr, LimitRangePtr, LeasePtr,
                            PressureEvictionPtr, QuotaPtr, NodePtr, NamespacePtr, HpaPtr,
                            ConfigMapPtr, DisruptionBudgetPtr>;

const Metadata& metadata_of(const Object& object);

/// Throws `DecodeError`.
Object decode_object(const Kind& kind, const Json& json);

/// An object that has nothing but its key.
Object placeholder(const Kind& kind, const ObjectKey& key);

Result<Object> parse_object(const Kind& kind, std::string_view text);

/// `parse_as<PodPtr>(kinds::pod, body)`
template <class Pointer>
Result<Pointer> parse_as(const Kind& kind, std::string_view text) {
  return parse_object(kind, text).map([](Object object) {
    return std::get<Pointer>(std::move(object));
  });
}

/// News of one object: its latest state, which is its last if it was deleted.
struct Change {
  Object object;
  bool deleted = false;
};

}  // namespace plumb::kube
