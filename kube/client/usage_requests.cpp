#include "kube/client/usage_requests.hpp"

#include "kube/api/kinds.hpp"
#include "kube/api/selector.hpp"
#include "kube/base/json.hpp"
#include "kube/base/text.hpp"
#include "kube/base/url.hpp"

namespace plumb::kube {

PodMetricsReader::PodMetricsReader()
    : splitter_(JsonSplitter::for_array("items", 1, [this](std::string_view text) -> Result<> {
        const auto read = read_json(text, [this](const Json& item) {
          try {
            decode_pod_metrics(item, usage_);
          } catch (const DecodeError& fault) {
            throw DecodeError{
                fmt::format("pod {}: {}", decode_metadata(item["metadata"]).key, fault.what())};
          }
        });
        if (!read && !first_unreadable_) first_unreadable_ = read.error();
        return {};
      })) {}

Result<std::vector<ContainerUsage>> parse_pod_metrics(std::string_view body) {
  return decode(body, [](const Json& item) {
    std::vector<ContainerUsage> usage;
    decode_pod_metrics(item, usage);
    return usage;
  });
}

std::string external_metric_path(std::string metric, const ObjectKey& pod, const Name& selector) {
  metric = lower_case(metric);
  const auto terms = fmt::format("{}{}pod={}", selector, selector.empty() ? "" : ",", pod.name);
  // A name too long for a label value is sent as it is, and the server says what is wrong.
  const auto sorted = Selector::parse(terms).map(&Selector::str).value_or(terms);
  auto kind = kinds::external_metrics;
  kind.plural = metric;
  return fmt::format("{}?labelSelector={}", kind.path(pod.ns), url_escape(sorted));
}

Result<> parse_external_metrics(std::string_view body, const ObjectKey& pod, Resource resource,
                                std::string_view container_label,
                                std::vector<ContainerUsage>& usage) {
  return read_json(body, [&](const Json& list) {
    decode_external_metrics(list, pod, resource, container_label, usage);
  });
}

}  // namespace plumb::kube
