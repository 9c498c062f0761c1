#include "tests/bench/usage_feed.hpp"

#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

UsageFeed::UsageFeed(const Fleet& fleet)
    : pods_per_workload_(static_cast<std::size_t>(fleet.shape().pods_per_vpa)) {
  factors_.fill(1);
  for (std::int64_t index = 0; index < fleet.count(kinds::pod); ++index) {
    const auto [ns, name] = fleet.key(kinds::pod, index);
    pods_.push_back(fmt::format(R"({{"name":"{}","namespace":"{}"}})", name, ns));
  }
}

void UsageFeed::follow(Trend trend) {
  const std::scoped_lock lock{mutex_};
  trend_ = trend;
}

void UsageFeed::scale_memory(double factor) {
  const std::scoped_lock lock{mutex_};
  factors_.fill(factor);
}

std::string UsageFeed::read() {
  const std::scoped_lock lock{mutex_};
  if (trend_ == Trend::drifting)
    factors_[static_cast<std::size_t>(reads_) % factors_.size()] *= 1.075;
  const auto time = kube::format_time(sandbox::now());
  const auto container = [this](std::string_view name, double factor) {
    const auto used = model_.next();
    return fmt::format(R"({{"name":"{}","usage":{{"cpu":"{}n","memory":"{}Ki"}}}})", name,
                       used.cpu->value * 1'000'000,
                       std::llround(static_cast<double>(used.memory->value) * factor / 1024));
  };
  std::string list =
      R"({"kind":"PodMetricsList","apiVersion":"metrics.k8s.io/v1beta1","metadata":{},"items":[)";
  for (const auto& pod : pods_) {
    const auto workload = static_cast<std::size_t>(&pod - pods_.data()) / pods_per_workload_;
    list +=
        fmt::format(R"({}{{"metadata":{},"timestamp":"{}","window":"15s","containers":[{},{}]}})",
                    &pod == pods_.data() ? "" : ",", pod, time,
                    container(container_names[0], factors_[workload % factors_.size()]),
                    container(container_names[1], 1));
  }
  ++reads_;
  return std::move(list) + "]}";
}

}  // namespace plumb::bench
