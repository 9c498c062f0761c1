#include "kube/api/workload.hpp"

#include <algorithm>
#include <limits>

#include "kube/api/json.hpp"
#include "kube/api/selector.hpp"

namespace plumb::kube {
namespace {

Json pod_template(const Kind& kind, const Json& spec) {
  return &kind == &kinds::cron_job ? spec["jobTemplate"]["spec"]["template"] : spec["template"];
}

Name selector_text(const Kind& kind, const Json& spec) {
  const auto equalities = [](const Json& labels) {
    return Name{Selector::of_labels(labels.string_map()).str()};
  };
  if (&kind == &kinds::replication_controller) return equalities(spec["selector"]);
  if (&kind == &kinds::cron_job) return equalities(pod_template(kind, spec)["metadata"]["labels"]);
  return spec["selector"] ? Name{decode_selector(spec["selector"]).str()} : Name{};
}

/// An eviction leaves this number alone, where the count of a Job's live pods would shrink.
std::int64_t pods_wanted_by_job(const Json& spec, const Json& status) {
  if (spec["suspend"].flag()) return 0;
  const auto parallelism = spec["parallelism"].integer().value_or(1);
  const auto succeeded = std::max<std::int64_t>(0, status["succeeded"].integer().value_or(0));
  const auto completions = spec["completions"].integer();
  // A work queue starts no more pods once one has succeeded.
  if (!completions) return succeeded > 0 ? 0 : parallelism;
  return *completions > succeeded ? std::min(parallelism, *completions - succeeded) : 0;
}

/// What the Job's policy does about an evicted pod, as far as its conditions decide that.
std::string_view answer_to_disruption(const Json& spec) {
  for (const auto rule : spec["podFailurePolicy"]["rules"].items()) {
    for (const auto condition : rule["onPodConditions"].items()) {
      if (condition["type"].text() == "DisruptionTarget" && condition["status"].text() == "True")
        return rule["action"].text();
    }
  }
  return "Count";
}

/// A limit for each index is taken as one for all, since every failure might fall on the same.
std::optional<std::int32_t> spare_failures_of_job(const Json& spec, const Json& status) {
  const auto answer = answer_to_disruption(spec);
  if (answer == "Ignore") return std::nullopt;
  if (answer != "Count") return 0;
  const auto count = [](const Json& number, std::int64_t usual) {
    return std::clamp<std::int64_t>(number.integer().value_or(usual), 0,
                                    std::numeric_limits<std::int32_t>::max());
  };
  constexpr std::int64_t usual_limit = 6;
  const auto whole = count(spec["backoffLimit"], usual_limit);
  const auto limit = std::min(whole, count(spec["backoffLimitPerIndex"], whole));
  const auto uncounted = status["uncountedTerminatedPods"]["failed"].items().size();
  const auto failed = count(status["failed"], 0) + static_cast<std::int64_t>(uncounted);
  return static_cast<std::int32_t>(std::max<std::int64_t>(limit - failed, 0));
}

std::optional<std::int64_t> pods_wanted_by(const Kind& kind, const Json& object) {
  if (&kind == &kinds::cron_job) return std::nullopt;
  if (&kind == &kinds::job) return pods_wanted_by_job(object["spec"], object["status"]);
  if (&kind == &kinds::daemon_set) {
    return object["status"]["desiredNumberScheduled"].integer().value_or(0);
  }
  return object["spec"]["replicas"].integer().value_or(0);
}

}  // namespace

Workload decode_workload(const Kind& kind, const Json& object) {
  auto meta = object["metadata"].metadata();
  // Workloads are known by name, and are never written.
  meta.uid = {};
  return {.meta = std::move(meta),
          .kind = &kind,
          .controller = object["metadata"].controller(),
          .selector = selector_text(kind, object["spec"]),
          .wanted_pods = pods_wanted_by(kind, object),
          .spare_failures = &kind == &kinds::job
                                ? spare_failures_of_job(object["spec"], object["status"])
                                : std::nullopt,
          .template_hash =
              static_cast<std::uint32_t>(stable_hash(pod_template(kind, object["spec"]).dump()))};
}

Scale decode_scale(const Json& object) {
  return {object["spec"]["replicas"].integer().value_or(0), object["status"]["selector"].name()};
}

}  // namespace plumb::kube
