#include "kube/api/node.hpp"

#include <algorithm>

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

/// Nothing if the API server would have refused it.
std::optional<Selector::Operator> node_operator(std::string_view name, std::size_t values) {
  using enum Selector::Operator;
  if (name == "In") return in;
  if (name == "NotIn") return not_in;
  if (name == "Exists") return exists;
  if (name == "DoesNotExist") return does_not_exist;
  if (name == "Gt" && values == 1) return greater;
  if (name == "Lt" && values == 1) return less;
  return std::nullopt;
}

/// These terms cannot be a `Selector`, because a node's name may be longer than a label value.
std::vector<Selector::Term> decode_node_terms(const Json& json) {
  std::vector<Selector::Term> terms;
  for (const auto item : json.items()) {
    Selector::Term term{.key = item["key"].name()};
    for (const auto value : item["values"].items()) term.values.push_back(value.name());
    const auto op = node_operator(item["operator"].text(), term.values.size());
    if (!op) return Selector::nothing().terms();
    term.op = *op;
    terms.push_back(std::move(term));
  }
  return terms;
}

bool all_hold(const std::vector<Selector::Term>& terms, const StringMap& labels) {
  return std::ranges::all_of(terms, [&](const auto& term) { return term.matches(labels); });
}

Taint decode_taint(const Json& json) {
  return {json["key"].name(), json["value"].name(), json["effect"].name()};
}

}  // namespace

Node decode_node(const Json& object) {
  const auto allocatable = object["status"]["allocatable"].resource_list();
  const auto capacity = object["status"]["capacity"].resource_list();
  Node node{.meta = decode_metadata(object["metadata"]),
            .labels = object["metadata"]["labels"].string_map(),
            .allocatable = {amount_in(allocatable, Resource::cpu),
                            amount_in(allocatable, Resource::memory)},
            .cpu_capacity = amount_in(capacity, Resource::cpu),
            .memory_capacity = amount_in(capacity, Resource::memory)};
  for (const auto taint : object["spec"]["taints"].items()) {
    if (taint["effect"].text() != "PreferNoSchedule") node.taints.push_back(decode_taint(taint));
  }
  if (object["spec"]["unschedulable"].flag()) {
    node.taints.push_back({Name{"node.kubernetes.io/unschedulable"}, {}, Name{"NoSchedule"}});
  }
  return node;
}

Name placement_text(const Json& pod_spec, bool is_pinned) {
  const auto affinity = is_pinned ? Json{} : pod_spec["affinity"];
  const auto required = affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  return Name{fmt::format(R"({{"labels":{},"terms":{},"tolerations":{}}})",
                          pod_spec["nodeSelector"].dump(), required["nodeSelectorTerms"].dump(),
                          pod_spec["tolerations"].dump())};
}

Placement::Placement(const Name& text) {
  static_cast<void>(read_json(text.view(), [this](const Json& json) { decode(json); }));
}

void Placement::decode(const Json& json) {
  for (const auto term : json["terms"].items()) {
    Alternative alternative{decode_node_terms(term["matchExpressions"]),
                            decode_node_terms(term["matchFields"])};
    // To the scheduler an empty term matches no node.
    if (alternative.on_labels.empty() && alternative.on_fields.empty())
      alternative.on_labels = Selector::nothing().terms();
    alternatives_.push_back(std::move(alternative));
  }
  for (const auto toleration : json["tolerations"].items()) {
    tolerations_.push_back({decode_taint(toleration), toleration["operator"].text() == "Exists"});
  }
  required_ = Selector::of_labels(json["labels"].string_map());
}

bool Placement::tolerates(const Taint& taint) const {
  return std::ranges::any_of(tolerations_, [&](const Toleration& toleration) {
    const auto& [key, value, effect] = toleration.taint;
    return (key.empty() || key == taint.key) && (effect.empty() || effect == taint.effect) &&
           (toleration.of_any_value || value == taint.value);
  });
}

bool Placement::allows(const Node& node) const {
  const auto holds = [&](const Alternative& alternative) {
    return all_hold(alternative.on_labels, node.labels) &&
           (alternative.on_fields.empty() ||
            all_hold(alternative.on_fields, {{"metadata.name", node.meta.key.name.view()}}));
  };
  return required_.matches(node.labels) &&
         (alternatives_.empty() || std::ranges::any_of(alternatives_, holds)) &&
         std::ranges::all_of(node.taints, [this](const Taint& taint) { return tolerates(taint); });
}

}  // namespace plumb::kube
