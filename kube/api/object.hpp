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
#include "kube/api/sizing_policy.hpp"
#include "kube/api/vpa.hpp"
#include "kube/api/workload.hpp"

namespace plumb::kube {

/// Binds a kind to the function that decodes it.
template <const Kind& Of, auto Decode>
struct Decoder {
  using Pointer = std::shared_ptr<const std::invoke_result_t<decltype(Decode), const Json&>>;
};

template <class... Decoders>
struct DecoderList {
  using Object = std::variant<typename Decoders::Pointer..., WorkloadPtr>;
};

/// Every kind that Plumb can watch, besides `kinds::workloads`. Each entry adds a type to `Object`,
/// and `Inventory::apply` does not compile until it handles that type.
using Decoders = DecoderList<
    Decoder<kinds::pod, decode_pod>, Decoder<kinds::vpa, decode_vpa>,
    Decoder<kinds::checkpoint, decode_checkpoint>, Decoder<kinds::limit_range, decode_limit_range>,
    Decoder<kinds::lease, decode_lease>, Decoder<kinds::event, decode_pressure_eviction>,
    Decoder<kinds::quota, decode_quota>, Decoder<kinds::node, decode_node>,
    Decoder<kinds::name_space, decode_namespace>, Decoder<kinds::hpa, decode_hpa>,
    Decoder<kinds::sizing_policy, decode_sizing_policy>,
    Decoder<kinds::config_map, decode_config_map>,
    Decoder<kinds::disruption_budget, decode_disruption_budget>>;

/// Any object that Plumb watches.
using Object = Decoders::Object;

const Metadata& metadata_of(const Object& object);

/// Throws `DecodeError`, or `std::logic_error` if the kind has no decoder.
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

/// One watch event. For a deletion, `object` is the last state that the object had.
struct Change {
  Object object;
  bool deleted = false;
};

}  // namespace plumb::kube
