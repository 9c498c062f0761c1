#include "kube/api/node.hpp"

#include <algorithm>

#include "kube/api/json.hpp"

namespace plumb::kube {
namespace {

std::string node_term_text(const Json& term) {
  const auto key = term["key"].text();
  const auto op = term["operator"].text();
  std::vector<std::string_view> values;
  for (const auto value : term["values"].items()) values.push_back(value.text());
  const auto listed = fmt::format("{}", fmt::join(values, ","));
  if (op == "Exists") return std::string{key};
  if (op == "DoesNotExist") return fmt::format("!{}", key);
  if (op == "Gt" || op == "Lt") return fmt::format("{}{}{}", key, op == "Gt" ? '>' : '<', listed);
  return fmt::format("{} {} ({})", key, op == "In" ? "in" : "notin", listed);
}

Selector decode_node_terms(const Json& terms) {
  std::vector<std::string> texts;
  for (const auto term : terms.items()) texts.push_back(node_term_text(term));
  return Selector::parse(fmt::format("{}", fmt::join(texts, ","))).value_or(Selector::nothing());
}

Taint decode_taint(const Json& json) {
  return {json["key"].name(), json["value"].name(), json["effect"].name()};
}

}  // namespace

Node decode_node(const Json& object) {
  const auto allocatable = object["status"]["allocatable"].resource_list();
  Node node{.meta = object["metadata"].metadata(),
            .labels = object["metadata"]["labels"].string_map(),
            .allocatable = {amount_in(allocatable, Resource::cpu),
                            amount_in(allocatable, Resource::memory)}};
  for (const auto taint : object["spec"]["taints"].items()) {
    if (taint["effect"].text() != "PreferNoSchedule") node.taints.push_back(decode_taint(taint));
  }
  if (object["spec"]["unschedulable"].flag()) {
    node.taints.push_back({Name{"node.kubernetes.io/unschedulable"}, {}, Name{"NoSchedule"}});
  }
  return node;
}

Name placement_text(const Json& pod_spec) {
  const auto required =
      pod_spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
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
      alternative.on_labels = Selector::nothing();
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
    return alternative.on_labels.matches(node.labels) &&
           (alternative.on_fields.empty() ||
            alternative.on_fields.matches({{"metadata.name", node.meta.key.name.view()}}));
  };
  return required_.matches(node.labels) &&
         (alternatives_.empty() || std::ranges::any_of(alternatives_, holds)) &&
         std::ranges::all_of(node.taints, [this](const Taint& taint) { return tolerates(taint); });
}

}  // namespace plumb::kube
