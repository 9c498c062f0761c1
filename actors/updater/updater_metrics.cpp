#include "actors/updater/updater_metrics.hpp"

#include <algorithm>

#include "sizing/update/action_text.hpp"

namespace plumb::actors {
namespace {

/// By method.
constexpr std::array write_labels{"eviction", "resize"};

/// A PodDisruptionBudget that refuses an eviction is no failure.
bool is_failed_write(const sizing::Hold& hold) {
  return std::holds_alternative<sizing::holds::RequestFailed>(hold) ||
         (std::holds_alternative<sizing::holds::ResizeRefused>(hold) &&
          sizing::tells_of_failed_write(sizing::describe(hold)));
}

}  // namespace

void declare_updater_gauges(Metrics& metrics) {
  for (const auto* const write : write_labels) metrics(metric::failing_writes, {{"write", write}});
  for (int size = 0; size < 20; ++size) {
    for (const auto* gauge :
         {&metric::resizable_pods, &metric::vpas_with_resizable, &metric::vpas_with_resized}) {
      metrics(*gauge, {{"vpa_size_log2", std::to_string(size)}});
    }
  }
}

VpaUpdateMetrics::~VpaUpdateMetrics() {
  replace({});
  for (const auto& [counter, labels] : own_series_) metrics_.remove(*counter, labels);
}

void VpaUpdateMetrics::count(const Tally& tally, double sign) {
  const auto add = [&](const metric::Gauge& gauge, const Metrics::Labels& labels,
                       std::size_t amount) {
    metrics_(gauge, labels).Increment(sign * static_cast<double>(amount));
  };
  if (tally.held > 0)
    add(metric::held_pods, {{"reason", std::string{tally.hold_reason}}}, tally.held);
  for (std::size_t method = 0; method < write_labels.size(); ++method) {
    if (tally.is_failing[method]) add(metric::failing_writes, {{"write", write_labels[method]}}, 1);
  }
  if (tally.controlled == 0) return;
  const Metrics::Labels by_size{{"vpa_size_log2", std::to_string(size_class(tally.controlled))}};
  auto by_mode = by_size;
  by_mode["update_mode"] = name_of(tally.mode);
  const bool resizes = resizes_pods(tally.mode);
  add(metric::controlled_pods, by_mode, tally.controlled);
  add(resizes ? metric::resizable_pods : metric::evictable_pods, resizes ? by_size : by_mode,
      tally.due);
  add(resizes ? metric::vpas_with_resizable : metric::vpas_with_evictable,
      resizes ? by_size : by_mode, tally.due > 0 ? 1 : 0);
  add(metric::vpas_with_evicted, by_mode, tally.has_evicted ? 1 : 0);
  if (tally.has_resized) add(metric::vpas_with_resized, by_size, 1);
}

void VpaUpdateMetrics::replace(const Tally& fresh) {
  if (fresh == tally_) return;
  count(std::exchange(tally_, fresh), -1);
  count(tally_, 1);
}

void VpaUpdateMetrics::note_plan(const kube::Vpa& vpa, const sizing::Plan& plan) {
  vpa_ = vpa.meta.key;
  infeasible_ = 0;
  std::uint32_t held = 0;
  awaits_write_ = !plan.actions.empty();
  plan.for_each_hold([&](const sizing::HeldPod& one) {
    ++held;
    awaits_write_ = awaits_write_ || is_failed_write(one.hold);
    infeasible_ += std::holds_alternative<sizing::holds::ResizeInfeasible>(one.hold) ? 1U : 0U;
  });
  const auto* const most_important = plan.most_important_hold();
  replace({vpa.spec.mode(), tally_.has_evicted || is_active_[0],
           tally_.has_resized || is_active_[1], static_cast<std::uint32_t>(plan.controlled),
           static_cast<std::uint32_t>(plan.due), held,
           most_important ? sizing::reason_of(most_important->hold) : "", failing_methods()});
}

std::array<bool, 2> VpaUpdateMetrics::failing_methods() const {
  return {last_writes_[0] == LastWrite::failing, last_writes_[1] == LastWrite::failing};
}

bool VpaUpdateMetrics::is_idle() const {
  return infeasible_ == 0 && is_active_ == std::array<bool, 2>{} && !tally_.has_evicted &&
         !tally_.has_resized && last_writes_ == std::array<LastWrite, 2>{} &&
         tally_.is_failing == std::array<bool, 2>{};
}

void VpaUpdateMetrics::note_interval() {
  if (infeasible_ > 0) add_to_own(&metric::infeasible_skips, labels_of(vpa_), infeasible_);
  // A refused resize may be followed at once by an eviction, and must still be scraped.
  constexpr int intervals_after_failure = 3;
  if (awaits_write_) idle_intervals_ = 0;
  if (++idle_intervals_ > intervals_after_failure) last_writes_ = {};
  auto fresh = tally_;
  fresh.is_failing = failing_methods();
  fresh.has_evicted = is_active_[0];
  fresh.has_resized = is_active_[1];
  is_active_ = {};
  replace(fresh);
}

void VpaUpdateMetrics::note_outcome(const kube::ObjectKey& vpa, const sizing::Action& action,
                                    const sizing::Outcome& outcome) {
  const bool was_accepted = outcome.type == sizing::Outcome::Type::accepted;
  auto& last = last_writes_[static_cast<std::size_t>(action.method)];
  if (was_accepted || !is_failed_write(*outcome.cause)) {
    last = LastWrite::fine;
  } else {
    idle_intervals_ = 0;
    last = outcome.is_transient && last == LastWrite::fine ? LastWrite::failed_once
                                                           : LastWrite::failing;
  }
  auto labels = labels_of(vpa);
  const metric::Counter* counter = was_accepted ? &metric::resizes : &metric::failed_resizes;
  const char* reason = action.ended_boosts.empty() ? "InPlaceUpdateError" : "UnboostError";
  if (action.method == sizing::UpdateMethod::eviction) {
    labels["update_mode"] = name_of(tally_.mode);
    counter = was_accepted ? &metric::evictions : &metric::failed_evictions;
    reason = "EvictionError";
  }
  if (was_accepted) {
    is_active_[static_cast<std::size_t>(action.method)] = true;
  } else {
    labels["reason"] = reason;
  }
  add_to_own(counter, std::move(labels));
}

Metrics::Labels VpaUpdateMetrics::labels_of(const kube::ObjectKey& vpa) const {
  return {{"vpa_size_log2", std::to_string(size_class(tally_.controlled))},
          {"vpa_name", vpa.name.str()},
          {"vpa_namespace", vpa.ns.str()}};
}

void VpaUpdateMetrics::add_to_own(const metric::Counter* counter, Metrics::Labels labels,
                                  std::uint32_t amount) {
  metrics_(*counter, labels).Increment(amount);
  if (std::ranges::count(own_series_, std::pair{counter, labels}) == 0) {
    own_series_.emplace_back(counter, std::move(labels));
  }
}

}  // namespace plumb::actors
