#include "kube/api/usage.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

std::optional<Amount> decode_used(Resource resource, const Json& json) {
  const auto quantity = json.quantity();
  if (!quantity || quantity->is_negative()) return std::nullopt;
  return amount_of(resource, *quantity);
}

Time decode_sample_time(const Json& item) {
  const auto at = item["timestamp"].time();
  if (!at) item.reject("a sample has no timestamp");
  return *at;
}

}  // namespace

void decode_pod_metrics(const Json& item, std::vector<ContainerUsage>& usage) {
  const ObjectKey pod{item["metadata"]["namespace"].name(), item["metadata"]["name"].name()};
  const auto at = decode_sample_time(item);
  // A pod that is unreadable in part must leave nothing behind.
  boost::container::small_vector<ContainerUsage, 8> whole;
  for (const auto container : item["containers"].items()) {
    const auto used = container["usage"];
    whole.push_back(
        {pod,
         container["name"].name(),
         at,
         {decode_used(Resource::cpu, used["cpu"]), decode_used(Resource::memory, used["memory"])}});
  }
  std::ranges::move(whole, std::back_inserter(usage));
}

void decode_external_metrics(const Json& list, const ObjectKey& pod, Resource resource,
                             std::string_view container_label, std::vector<ContainerUsage>& usage) {
  for (const auto item : list["items"].items()) {
    const auto container = item["metricLabels"][container_label].name();
    if (container.empty()) continue;
    auto entry = std::ranges::find(usage, container, &ContainerUsage::container);
    if (entry == usage.end()) entry = usage.insert(entry, {.pod = pod, .container = container});
    entry->at = std::max(entry->at, decode_sample_time(item));
    entry->used[resource] = decode_used(resource, item["value"]);
  }
}

}  // namespace plumb::kube
