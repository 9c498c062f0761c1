#include "kube/api/workload.hpp"

#include <algorithm>
#include <limits>

#include "kube/api/pod.hpp"
#include "kube/api/policy_vpa.hpp"
#include "kube/api/selector.hpp"
#include "kube/base/json.hpp"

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

/// An eviction does not change this number, whereas it lowers the count of a Job's live pods.
std::int64_t pods_wanted_by_job(const Json& spec, const Json& status) {
  if (spec["suspend"].flag()) return 0;
  const auto parallelism = spec["parallelism"].integer().value_or(1);
  const auto succeeded = std::max<std::int64_t>(0, status["succeeded"].integer().value_or(0));
  const auto completions = spec["completions"].integer();
  // A work queue starts no more pods once one has succeeded.
  if (!completions) return succeeded > 0 ? 0 : parallelism;
  return *completions > succeeded ? std::min(parallelism, *completions - succeeded) : 0;
}

/// What a Job does about a failed pod, the mildest first.
enum class FailureAction : std::uint8_t { ignore, count, fail };

std::optional<FailureAction> job_answer_named(std::string_view action) {
  if (action == "Ignore") return FailureAction::ignore;
  if (action == "Count") return FailureAction::count;
  if (action == "FailJob" || action == "FailIndex") return FailureAction::fail;
  return std::nullopt;
}

bool matches_exit_code(const Json& requirement, std::int64_t code) {
  bool is_listed = false;
  for (const auto value : requirement["values"].items()) is_listed |= value.integer() == code;
  return requirement["operator"].text() == (is_listed ? "In" : "NotIn");
}

/// Whether a pod that has ended after an eviction has one of these conditions.
bool matches_evicted_pod(const Json& patterns) {
  bool matches = false;
  for (const auto pattern : patterns.items()) {
    const auto type = pattern["type"].text();
    const auto status = pattern["status"] ? pattern["status"].text() : "True";
    const bool is_true =
        type == "DisruptionTarget" || type == "PodScheduled" || type == "Initialized";
    const bool is_false =
        type == "Ready" || type == "ContainersReady" || type == "PodReadyToStartContainers";
    matches |= (is_true && status == "True") || (is_false && status == "False");
  }
  return matches;
}

/// The first rule that matches decides. One about a single container of several may not match,
/// since that container may exit with 0, so the later rules count as well.
FailureAction answer_to_eviction(const Json& spec, std::int64_t exit_code) {
  const auto containers = spec["template"]["spec"]["containers"].items();
  auto worst = FailureAction::ignore;
  for (const auto rule : spec["podFailurePolicy"]["rules"].items()) {
    const auto answer = job_answer_named(rule["action"].text());
    const auto codes = rule["onExitCodes"];
    const bool matches =
        codes ? matches_exit_code(codes, exit_code) : matches_evicted_pod(rule["onPodConditions"]);
    if (!answer || !matches) continue;
    worst = std::max(worst, *answer);
    const auto named = codes["containerName"].text();
    if (named.empty() || (containers.size() == 1 && (*containers.begin())["name"].text() == named))
      return worst;
  }
  return std::max(worst, FailureAction::count);
}

/// A per-index limit is treated as a limit for the whole Job, because every failure could hit the
/// same index.
std::optional<std::int32_t> spare_failures_of_job(const Json& spec, const Json& status) {
  constexpr std::int64_t after_sigterm = 143;
  constexpr std::int64_t after_sigkill = 137;
  const auto answer =
      std::max(answer_to_eviction(spec, after_sigterm), answer_to_eviction(spec, after_sigkill));
  if (answer == FailureAction::ignore) return std::nullopt;
  if (answer == FailureAction::fail) return 0;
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
  if (object["metadata"]["deletionTimestamp"]) return 0;
  if (&kind == &kinds::job) return pods_wanted_by_job(object["spec"], object["status"]);
  if (&kind == &kinds::daemon_set) {
    return object["status"]["desiredNumberScheduled"].integer().value_or(0);
  }
  return object["spec"]["replicas"].integer().value_or(0);
}

Sizes sizes_in_template(const Json& pod_spec) {
  Sizes sizes;
  for (const auto* list : {"containers", "initContainers"}) {
    for (const auto container : pod_spec[list].items())
      sizes[container["name"].name()] = allocations_of(container["resources"].requirements());
  }
  return sizes;
}

}  // namespace

Workload decode_workload(const Kind& kind, const Json& object) {
  const auto pod_spec = pod_template(kind, object["spec"])["spec"];
  Workload workload{.meta = decode_metadata(object["metadata"]),
                    .kind = &kind,
                    .controller = decode_controller(object["metadata"]),
                    .selector = selector_text(kind, object["spec"]),
                    .wanted_pods = pods_wanted_by(kind, object),
                    .spare_failures = &kind == &kinds::job
                                          ? spare_failures_of_job(object["spec"], object["status"])
                                          : std::nullopt,
                    .template_hash = static_cast<std::uint32_t>(
                        stable_hash(pod_template(kind, object["spec"]).dump())),
                    .pod_policy = decode_pod_policy(kind, object),
                    .images = hash_of_images(pod_spec)};
  const bool is_retired =
      &kind == &kinds::replica_set && workload.controller && workload.wanted_pods == 0;
  if (!is_retired) workload.sizes = sizes_in_template(pod_spec);
  if (workload.has_builtin_controller()) return workload;
  workload.opts_out = decode_opt_out(object["metadata"]);
  workload.labels = object["metadata"]["labels"].string_map();
  workload.annotations = decode_vpa_annotations(object);
  return workload;
}

Scale decode_scale(const Json& object) {
  return {object["spec"]["replicas"].integer().value_or(0), object["status"]["selector"].name(),
          object["metadata"]["uid"].name()};
}

}  // namespace plumb::kube
