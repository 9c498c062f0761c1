#include "sizing/recommender/hpa_sizer.hpp"

#include "kube/api/pod_patch.hpp"
#include "kube/base/readable.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/learning.hpp"
#include "sizing/decrease/recent_use.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/hpa/cpu_fit.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/hpa/throttling.hpp"
#include "sizing/recommender/hpa_metrics.hpp"
#include "sizing/recommender/recommend.hpp"

namespace plumb::sizing {
namespace {

/// The sizes for one pod, from each metric in turn. The largest request wins.
class HpaSizes {
 public:
  HpaSizes(const kube::Recommendation& recommendation, const VpaView& view, const kube::Pod& pod,
           const RecommenderRules& rules, Derivation* derivation)
      : recommendation_(recommendation),
        view_(view),
        pod_(pod),
        rules_(rules),
        derivation_(derivation) {}

  /// False if the demand is not known yet.
  bool fit_cpu(const JudgedMetric& judged, const CpuDemand& demand, Time now) {
    const auto figures = demand.figures_of(judged.metric->container, now);
    if (!figures) return false;
    const auto counted = containers_counted_by(*judged.metric, pod_);
    std::vector<CpuShare> shares;
    Amount in_template;
    for (const auto* const container : counted) {
      const auto own = demand.figures_of(container->name, now);
      shares.push_back(share_of(*container, own ? own->p90 : Amount{}));
      in_template = plus(in_template, shares.back().in_template);
    }
    const CpuFit fit{judged.hpa->spec, *judged.metric, in_template, *figures};
    const auto without_limits =
        derivation_ ? divide_request(fit.request(), shares) : std::vector<Amount>{};
    for (std::size_t index = 0; index < counted.size(); ++index) {
      shares[index] = with_room_to_scale_out(shares[index], limit_of(*counted[index]), in_template,
                                             *judged.metric);
    }
    const auto requests = divide_request(fit.request(), shares);
    const auto learning = shortfall_of(figures->evidence, view_, now);
    for (std::size_t index = 0; index < counted.size(); ++index) {
      const auto& name = counted[index]->name;
      if (!can_size(*counted[index], Resource::cpu)) continue;
      raise(name, Resource::cpu, requests[index]).is_learning |= learning.has_value();
      const StepRecorder recorder{derivation_, name, Resource::cpu};
      if (!recorder) continue;
      note_fit(recorder, judged, *figures, fit);
      if (requests[index] == without_limits[index]) continue;
      recorder.add("hpaLimit", fmt::format("{} instead of {}, so that a pod that is throttled at a "
                                           "CPU limit still makes the HPA scale out",
                                           recorder.show(requests[index]),
                                           recorder.show(without_limits[index])));
    }
    return true;
  }

  void keep_cpu(const kube::HpaMetric& metric, std::span<const HpaSize> stated) {
    for (const auto* const container : containers_counted_by(metric, pod_)) {
      const auto old = size_for(stated, container->name);
      if (old.requests.cpu.value > 0 && can_size(*container, Resource::cpu))
        raise(old.container, Resource::cpu, old.requests.cpu).is_learning |= old.is_learning;
    }
  }

  void leave_cpu(const kube::HpaMetric& metric) {
    for (auto& [name, size] : sizes_) {
      if (!metric.counts(name)) continue;
      size.requests.cpu = {};
      size.is_learning = false;
    }
  }

  void raise_memory(const Name& name, Amount memory, Time killed_at) {
    const auto* const container = pod_.find(name);
    if (container && can_size(*container, Resource::memory) &&
        hpa_rule_for(view_, pod_, name, Resource::memory).divides_by_request) {
      raise(name, Resource::memory, memory).killed_at = killed_at;
    }
  }

  std::vector<HpaSize> take() const {
    std::vector<HpaSize> all;
    for (const auto& [name, size] : sizes_) {
      if (size.requests != PerResource<Amount>{}) all.push_back(size);
    }
    return all;
  }

 private:
  /// The webhook cannot size an injected container, so the others must make up the sum.
  bool can_size(const kube::Container& container, Resource resource) const {
    const auto* const entry = kube::find(recommendation_, container.name);
    return entry && entry->target[resource] && view_.vpa->spec.sizes(container) &&
           (!container.is_injected || resource == Resource::memory) &&
           !view_.settings->recommender.is_sized_by_rule_only(container.name, resource);
  }

  Amount within_policy(const Name& container, Resource resource, Amount amount) const {
    const auto processors =
        processors_for(container, count_sized(pod_, view_.vpa->spec), view_, rules_);
    const auto& processor = processors[resource];
    if (!processor) return amount;
    return kube::amount_of(resource, processor->capped(processor->uncapped(amount)).value());
  }

  CpuShare share_of(const kube::Container& container, Amount demand) const {
    const auto& name = container.name;
    const auto stated =
        std::min(next_request(pod_, container, Resource::cpu, view_), largest_estimate);
    if (can_size(container, Resource::cpu)) {
      return {stated, within_policy(name, Resource::cpu, {1}),
              within_policy(name, Resource::cpu, largest_estimate), demand};
    }
    const auto* const entry = kube::find(recommendation_, name);
    const bool has_rule =
        entry && view_.settings->recommender.is_sized_by_rule_only(name, Resource::cpu);
    const auto fixed = has_rule ? kube::amount_in(entry->target, Resource::cpu) : stated;
    return {fixed, fixed, fixed};
  }

  LimitFacts limit_of(const kube::Container& container) const {
    return {kube::allocations_of(container.spec).cpu, view_.vpa->spec.policy_for(container.name),
            *view_.limits};
  }

  HpaSize& raise(const Name& container, Resource resource, Amount least) {
    auto& size = sizes_.try_emplace(container, HpaSize{container}).first->second;
    size.requests[resource] =
        std::max(size.requests[resource], within_policy(container, resource, least));
    return size;
  }

  static void note_fit(const StepRecorder& recorder, const JudgedMetric& judged,
                       const CpuDemand::Figures& figures, const CpuFit& fit) {
    const auto& [meta, hpa] = *judged.hpa;
    const bool is_for_pod = judged.metric->container.empty();
    recorder.add("hpaDemand",
                 fmt::format("{} together: the 90th percentile is {} and the peak {}, after {}",
                             is_for_pod ? "all pods" : "this container in all pods",
                             recorder.show(figures.p90), recorder.show(figures.peak),
                             kube::readable(figures.evidence.watched)));
    recorder.add(
        "hpaFit",
        fmt::format("for the HorizontalPodAutoscaler {0}, a {1} needs {2} in place of the target: "
                    "max({3} / (0.8 × {4} × {5}%), min({6} in the template, {7} / ({8} × {5}%)))",
                    meta.key.name, is_for_pod ? "pod" : "container",
                    recorder.show(fit.request_for_demand()), recorder.show(figures.peak),
                    hpa.max_replicas, judged.metric->utilization_percent,
                    recorder.show(fit.in_template), recorder.show(figures.p90), hpa.min_replicas));
    if (fit.request() == fit.request_for_demand()) return;
    recorder.add(
        "hpaScaleIn",
        fmt::format("raised to {}, so that the HPA can return to {} replicas if the pods use the "
                    "10th percentile, {}, without any traffic",
                    recorder.show(fit.request()), hpa.min_replicas, recorder.show(figures.p10)));
  }

  const kube::Recommendation& recommendation_;
  const VpaView& view_;
  const kube::Pod& pod_;
  const RecommenderRules& rules_;
  Derivation* derivation_;
  std::map<Name, HpaSize> sizes_;
};

bool scales_on_memory(const VpaView& view) {
  return std::ranges::any_of(view.hpas, [](const ScalingHpa& one) {
    return std::ranges::any_of(one.hpa->spec.metrics, &kube::HpaMetric::is_memory_utilization);
  });
}

bool outgrows_template(const Name& container, const VpaView& view, Time now) {
  const auto* const checkpoint = view.checkpoint_of(container);
  if (!checkpoint) return false;
  const auto stated = current_template(view).of(container).memory;
  return limit_with_room(highest_peak(evidence_in(checkpoint->history).peaks, now)) >
         std::max(stated.limit, stated.request);
}

/// By container, the highest request above what the pod's own template gave it. During a rollout,
/// that need not be the latest template.
std::map<Name, Amount> raised_memory_requests(const VpaView& view) {
  const auto by_default = kube::amount_in(view.limits->default_request, Resource::memory);
  std::map<Name, Amount> highest;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() || pod.node.empty()) return;
    for (const auto& container : pod.containers) {
      const auto request = size_in_force(pod, container).memory.request;
      const auto stated = template_of(pod, container, view).memory.request;
      if (request > (stated.value > 0 ? stated : by_default))
        highest[container.name] = std::max(highest[container.name], request);
    }
  });
  return highest;
}

}  // namespace

bool HpaSizer::concerns(const VpaView& view) {
  return !view.hpas.empty() || std::ranges::any_of(view.checkpoints, [](const auto& checkpoint) {
    return !checkpoint->history.demand.empty();
  });
}

HpaSizer::HpaSizer(const VpaView& view) : stated_(stated_hpa_sizes(view)) {
  for (const auto& size : stated_) {
    if (size.requests.memory.value > 0)
      note_oom(size.container, size.requests.memory, size.killed_at);
  }
}

void HpaSizer::observe(const VpaView& view, Time now) {
  now_ = now;
  demand_.observe(view, now);
  if (scales_on_memory(view)) keep_needed_memory(view, now);
  std::erase_if(raises_, [&](const auto& entry) {
    return now - entry.second.at >= evidence_lasts && !outgrows_template(entry.first, view, now);
  });
}

void HpaSizer::add_samples(const VpaView& view, std::span<const Sample> samples,
                           const HistoryRules& rules, Time now) {
  if (CpuDemand::is_needed_for(view)) demand_.add(view, samples, rules, now);
}

/// Plumb may have raised the pods before the HPA came. Their replacements must not be killed.
void HpaSizer::keep_needed_memory(const VpaView& view, Time now) {
  const auto stated = current_template(view);
  for (const auto& [container, request] : raised_memory_requests(view)) {
    if (stated.has(container) && request > stated.of(container).memory.request &&
        outgrows_template(container, view, now)) {
      raises_.try_emplace(container, MemoryRaise{request});
    }
  }
}

void HpaSizer::note_oom(const Name& container, Amount memory, Time at) {
  auto& raise = raises_[container];
  raise = {std::max(raise.memory, memory),
           std::max<Time>(raise.at, std::chrono::floor<std::chrono::seconds>(at))};
}

std::vector<HpaSize> HpaSizer::sizes(const kube::Recommendation& recommendation,
                                     const VpaView& view, const RecommenderRules& rules,
                                     Derivation* derivation) const {
  const auto* const pod = view.newest_pod();
  // KEDA scales to zero, and the next pod needs its size.
  if (!pod) return stated_;
  if (pod->containers.size() > kube::most_containers) return {};
  HpaSizes sizes{recommendation, view, *pod, rules, derivation};
  const auto judged = judge_metrics(view);
  for (const auto& one : judged) {
    if (one.rule == HpaCase::cpu_utilization && !sizes.fit_cpu(one, demand_, now_))
      sizes.keep_cpu(*one.metric, stated_);
  }
  for (const auto& one : judged) {
    if (one.rule == HpaCase::no_cpu_request || one.rule == HpaCase::different_pods)
      sizes.leave_cpu(*one.metric);
  }
  for (const auto& [container, raise] : raises_)
    sizes.raise_memory(container, raise.memory, raise.at);
  return sizes.take();
}

void HpaSizer::note_stated(std::vector<HpaSize> sizes) {
  for (const auto& size : sizes) {
    const auto old = size_for(stated_, size.container);
    const bool has_risen = !is_about_within(size.requests.cpu, old.requests.cpu);
    if (old.requests.cpu.value > 0 && (has_risen || (old.is_learning && !size.is_learning)))
      unsaved_.push_back(size.container);
  }
  stated_ = std::move(sizes);
}

}  // namespace plumb::sizing
