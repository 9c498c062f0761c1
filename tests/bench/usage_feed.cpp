#include "tests/bench/usage_feed.hpp"

#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

UsageFeed::UsageFeed(const Fleet& fleet) {
  for (std::int64_t index = 0; index < fleet.count(kinds::pod); ++index) {
    const auto [ns, name] = fleet.key(kinds::pod, index);
    pods_.push_back(fmt::format(R"({{"name":"{}","namespace":"{}"}})", name, ns));
  }
}

std::string UsageFeed::read() {
  const std::scoped_lock lock{mutex_};
  const auto time = kube::format_time(sandbox::now());
  const auto container = [this](std::string_view name) {
    const auto used = model_.next();
    return fmt::format(R"({{"name":"{}","usage":{{"cpu":"{}n","memory":"{}Ki"}}}})", name,
                       used.cpu->value * 1'000'000, used.memory->value / 1024);
  };
  std::string list =
      R"({"kind":"PodMetricsList","apiVersion":"metrics.k8s.io/v1beta1","metadata":{},"items":[)";
  for (const auto& pod : pods_) {
    list +=
        fmt::format(R"({}{{"metadata":{},"timestamp":"{}","window":"15s","containers":[{},{}]}})",
                    &pod == pods_.data() ? "" : ",", pod, time, container(container_names[0]),
                    container(container_names[1]));
  }
  ++reads_;
  return std::move(list) + "]}";
}

}  // namespace plumb::bench
