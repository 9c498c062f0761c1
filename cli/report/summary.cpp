#include "cli/report/summary.hpp"

#include <cmath>

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/released.hpp"
#include "sizing/estimators/post_processor.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::cli::report {
namespace {

using sizing::SizeNote;

/// Sums stop here, so that they neither overflow nor lose digits in a reader of JSON.
constexpr Amount largest_sum{std::int64_t{1} << 53};

std::optional<Amount> stated_amount(const kube::ResourceList& list, Resource resource) {
  if (!list[resource]) return std::nullopt;
  return std::clamp(kube::amount_in(list, resource), Amount{}, largest_sum);
}

kube::Requirements wanted_in(const sizing::PodSize& size, std::size_t container) {
  const auto found = std::ranges::find(size.containers, container, &sizing::ContainerSize::index);
  return found == size.containers.end() ? kube::Requirements{} : found->wanted;
}

/// The share of the time in which a Job's pod ran.
double share_running(const sizing::VpaView& view) {
  double share = 0;
  for (const auto& checkpoint : view.checkpoints) {
    const auto evidence = sizing::evidence_in(checkpoint->history);
    if (const auto span = evidence.last - evidence.first; span > 0s)
      share = std::max(share, to_seconds(evidence.watched) / to_seconds(span));
  }
  return share;
}

bool has_unequal_requests(const ContainerSummary& container) {
  return std::ranges::any_of(all_resources, [&](Resource resource) {
    const auto& one = container.resources[resource];
    return container.pods > 1 && one.totals.requested.value / container.pods > one.request.value;
  });
}

class Summarizer {
 public:
  Summarizer(Subject subject, const Prices& prices, Time now)
      : view_(*subject.view),
        prices_(prices),
        now_(now),
        sizer_(view_, now, subject.use.get()),
        workload_{.subject = std::move(subject),
                  .has_enough_history = has_enough_history(view_, now),
                  .notices = notices_on(view_, now)} {}

  WorkloadSummary run(const FindVpa& vpa_of) && {
    const bool is_job = view_.vpa->spec.targets_jobs();
    Name counted_under;
    view_.for_each_pod([&](const kube::Pod& pod) {
      if (const auto& owner = vpa_of(pod); &owner != &view_) {
        counted_under = owner.key().name;
      } else if (pod.is_live()) {
        ++workload_.pods;
        count_pod(pod, is_job ? 0 : 1);
      }
    });
    // Whether a Job happens to run just now says nothing about a month.
    if (const auto* const pod = view_.newest_pod(); is_job && pod && counted_under.empty()) {
      auto& mean_pods = workload_.subject.mean_pods;
      mean_pods = mean_pods.value_or(share_running(view_));
      count_model(*pod, *mean_pods);
    }
    sum_up();
    view_.for_each_pod([&](const kube::Pod& pod) {
      if (!pod.is_live() && &vpa_of(pod) == &view_) note_final_kills(pod);
    });
    std::ranges::stable_sort(workload_.risks, std::greater{}, &Risk::score);
    workload_.note = find_note(counted_under);
    if (workload_.note.empty()) workload_.hpa_change = suggest_hpa_change(view_, now_);
    return std::move(workload_);
  }

 private:
  std::optional<Amount> lower_bound_from_usage(const Name& name, Resource resource) const {
    const auto* const entry = kube::find(view_.vpa->recommendation(), name);
    const auto bound = entry ? stated_amount(entry->lower_bound, resource) : std::nullopt;
    const auto minimum = std::max(
        sizing::floor_per_container(resource, 1, workload_.subject.settings->recommender->rules),
        kube::amount_in(view_.vpa->spec.policy_for(name).min_allowed, resource));
    return bound && !sizing::is_about_within(*bound, minimum) ? bound : std::nullopt;
  }

  ContainerSummary& summary_of(const kube::Container& container) {
    auto& known = workload_.containers;
    const auto& name = container.name;
    const auto found = std::ranges::find(known, name, &ContainerSummary::name);
    if (found != known.end()) return *found;
    auto& summary = known.emplace_back(ContainerSummary{name, container.role});
    const auto* const checkpoint = view_.checkpoint_of(name);
    const auto rules = sizing::rule_amounts_in(view_.vpa->status);
    for (const auto resource : all_resources) {
      auto& one = summary.resources[resource];
      one.request = largest_sum;
      one.lower_bound = lower_bound_from_usage(name, resource);
      const auto* const rule = find_amount(rules, name, resource);
      if (checkpoint)
        one.usage = usage_distribution(checkpoint->history, resource,
                                       rule ? rule->most_used : std::nullopt);
    }
    return summary;
  }

  void add_notice(std::string_view reason, std::string message) {
    if (std::ranges::count(workload_.notices, reason, &Notice::reason) == 0)
      workload_.notices.push_back({std::string{reason}, std::move(message)});
  }

  /// Returns the size that Plumb would give the pod, and sets the containers' targets.
  sizing::PodSize size_pod(const kube::Pod& pod) {
    auto size = sizer_.size_of(pod, {.skips_waiting = true});
    if (size.violation) add_notice("SizeWouldBeRefused", describe(*size.violation));
    if (size.find_with(SizeNote::kept_for_heap) || size.find_with(SizeNote::heap_follows_limit))
      add_notice("HeapSetting", "the size of the heap keeps memory above what is used");
    const bool is_busy =
        size.find_with(SizeNote::kept_for_own_use) || size.find_with(SizeNote::rescued);
    if (is_busy) add_notice("BusyPod", "a pod that uses more than the target keeps what it uses");
    const auto usual = is_busy ? sizer_.size_of(pod, {.skips_waiting = true,
                                                      .usage = sizing::FloorChoice::Usage::none})
                               : size;
    for (std::size_t index = 0; index < pod.containers.size(); ++index) {
      if (pod.containers[index].role == kube::ContainerRole::init) continue;
      auto& summary = summary_of(pod.containers[index]);
      for (const auto resource : all_resources) {
        auto& one = summary.resources[resource];
        one.target =
            std::max(one.target, stated_amount(wanted_in(usual, index).requests, resource));
        one.target_limit =
            std::max(one.target_limit, stated_amount(wanted_in(size, index).limits, resource));
      }
    }
    return size;
  }

  /// Returns what the container requests, with its waste or its shortfall.
  static RequestTotals compare(ResourceSummary& summary, Resource resource, const kube::Pod& pod,
                               const kube::Container& container, const kube::Requirements& wanted) {
    const auto request = stated_amount(container.current().requests, resource).value_or(Amount{});
    const auto limit = stated_amount(container.current().limits, resource);
    summary.request = std::min(summary.request, request);
    if (limit > Amount{}) summary.limit = std::min(summary.limit.value_or(*limit), *limit);
    summary.has_pod_level_request |= pod.pod_level && pod.pod_level->requests[resource];

    const auto target = stated_amount(wanted.requests, resource);
    const bool is_temporary = resource == Resource::cpu && sizing::is_boosted(pod);
    const bool is_comparable = target && !is_temporary && !summary.has_pod_level_request;
    const auto excess = is_comparable ? request.value - target->value : 0;
    return {request, {std::max<std::int64_t>(excess, 0)}, {std::max<std::int64_t>(-excess, 0)}};
  }

  /// Calls `count` for each resource of each container. The pod stands for `pods` in the savings.
  template <class Count>
  void price_pod(const kube::Pod& pod, double pods, const Count& count) {
    const auto size = size_pod(pod);
    if (!workload_.has_enough_history) pods = 0;
    for (std::size_t index = 0; index < pod.containers.size(); ++index) {
      const auto& container = pod.containers[index];
      if (container.role == kube::ContainerRole::init) continue;
      auto& summary = summary_of(container);
      for (const auto resource : all_resources) {
        auto& one = summary.resources[resource];
        const auto own = compare(one, resource, pod, container, wanted_in(size, index));
        const auto excess = static_cast<double>(own.waste.value - own.shortfall.value);
        one.totals.add({.freed = {std::llround(excess * pods)}});
        summary.savings.add({{pods * prices_.monthly(resource, own.waste, pod.node).value},
                             {pods * prices_.monthly(resource, own.shortfall, pod.node).value}});
        count(summary, container, resource, own);
      }
    }
  }

  void count_model(const kube::Pod& pod, double pods) {
    price_pod(pod, pods, [](auto&&...) {});
  }

  void count_pod(const kube::Pod& pod, double pods) {
    price_pod(pod, pods,
              [&](ContainerSummary& summary, const kube::Container& container, Resource resource,
                  RequestTotals own) {
                if (resource == Resource::cpu) ++summary.pods;
                if (container.oom_kill)
                  summary.last_oom =
                      std::max<std::optional<Time>>(summary.last_oom, container.oom_kill->finished);
                if (workload_.subject.has_vpa)
                  own.released = sizing::released_by(pod, container, view_)[resource];
                summary.resources[resource].totals.add(own);
                summary.savings.released += prices_.monthly(resource, own.released, pod.node);
              });
  }

  void sum_up() {
    std::optional<Duration> least;
    for (const auto& container : workload_.containers) {
      for (const auto resource : all_resources)
        workload_.totals[resource].add(container.resources[resource].totals);
      workload_.savings.add(container.savings);
      if (has_unequal_requests(container))
        add_notice("PodsDiffer", "the pods have different requests, and the lowest is shown");
      std::ranges::move(risks_of(container, now_), std::back_inserter(workload_.risks));
      if (kube::find(view_.vpa->recommendation(), container.name))
        least = std::min(least.value_or(Duration::max()), history_of(container.name, view_, now_));
    }
    workload_.history = std::max(least.value_or(Duration{}), Duration{});
  }

  /// An OOM kill ends a Job's pod. The finished pod counts towards risk only.
  void note_final_kills(const kube::Pod& pod) {
    for (const auto& container : pod.containers) {
      const auto is_noted = [&](const Risk& risk) {
        return risk.kind == Risk::Kind::oom_killed && risk.container == container.name;
      };
      if (!container.oom_kill || std::ranges::any_of(workload_.risks, is_noted)) continue;
      if (auto risk = risk_from_kill(container.name, container.oom_kill->finished, now_))
        workload_.risks.push_back(std::move(*risk));
    }
  }

  std::string find_note(const Name& counted_under) const {
    if (!view_.problem.empty()) return view_.problem.str();
    if (!counted_under.empty()) return fmt::format("Pods counted under the VPA {}", counted_under);
    if (workload_.containers.empty()) return "No pods";
    return view_.vpa->recommendation().empty() ? "No recommendation yet" : "";
  }

  const sizing::VpaView& view_;
  const Prices& prices_;
  Time now_;
  sizing::PodSizer sizer_;
  WorkloadSummary workload_;
};

}  // namespace

void RequestTotals::add(const RequestTotals& more) {
  for (const auto part :
       {&RequestTotals::requested, &RequestTotals::waste, &RequestTotals::shortfall,
        &RequestTotals::freed, &RequestTotals::released}) {
    this->*part =
        std::clamp(sizing::plus(this->*part, more.*part), {-largest_sum.value}, largest_sum);
  }
}

double waste_in_cores(const PerResource<RequestTotals>& totals) {
  constexpr double bytes_per_core = 4.0 * (1U << 30U);
  return sizing::in_units(Resource::cpu, totals.cpu.waste) +
         sizing::in_units(Resource::memory, totals.memory.waste) / bytes_per_core;
}

void Savings::add(const Savings& more) {
  decreases += more.decreases;
  increases += more.increases;
  released += more.released;
}

kube::ObjectRef WorkloadSummary::ref() const {
  return vpa().spec.target.value_or(
      kube::ObjectRef{.kind = Name{"VPA"}, .name = vpa().meta.key.name});
}

WorkloadSummary summarize(Subject subject, const FindVpa& vpa_of, const Prices& prices, Time now) {
  return Summarizer{std::move(subject), prices, now}.run(vpa_of);
}

}  // namespace plumb::cli::report
