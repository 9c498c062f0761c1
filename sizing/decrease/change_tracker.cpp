#include "sizing/decrease/change_tracker.hpp"

#include "kube/base/scramble.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/usual_size.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/previous_size.hpp"

namespace plumb::sizing {
namespace {

using kube::SizeChange;

/// The target moves while a change rolls out, so later pods get a slightly different size.
constexpr double drift_in_roll_out = 1.15;
constexpr Duration roll_out_counts_for = 24h;

bool are_within(double factor, Amount a, Amount b) {
  return std::max(a, b) <= times(std::min(a, b), factor);
}

bool are_alike(Amount a, Amount b) {
  return is_at_most_rounded_up(a, b) && is_at_most_rounded_up(b, a);
}

/// Whether `test(container, field)` holds for each amount of the containers that both have.
bool holds_for_shared(const kube::Sizes& a, const kube::Sizes& b, const auto& test) {
  return std::ranges::all_of(a, [&](const kube::Sizes::Entry& one) {
    return !b.has(one.first) || std::ranges::all_of(kube::size_fields, [&](kube::SizeField field) {
      return test(one.first, field);
    });
  });
}

bool are_alike(const kube::Sizes& a, const kube::Sizes& b) {
  return holds_for_shared(a, b, [&](const Name& name, kube::SizeField field) {
    return are_alike(field(a.of(name)), field(b.of(name)));
  });
}

/// The webhook cannot size an injected container, so that has a size of Plumb's only after a
/// resize.
kube::Sizes size_given_to(const kube::Pod& pod, const kube::Sizes& reached) {
  auto sizes = sizes_of(pod, reached);
  for (const auto& container : pod.containers) {
    if (container.is_injected && pod.resized_at == Time{} && reached.has(container.name))
      sizes[container.name] = reached.of(container.name);
  }
  return sizes;
}

bool has_pod_with(const kube::Sizes& size, const VpaView& view) {
  bool has_one = false;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    has_one = has_one || (!pod.node.empty() && are_alike(size_given_to(pod, size), size));
  });
  return has_one;
}

std::uint64_t hash_with_size(const kube::Pod& pod) {
  auto hash = stable_hash(pod.meta.uid.view());
  for (const auto& container : pod.containers) {
    const auto size = kube::allocations_of(container.current());
    for (const auto field : kube::size_fields)
      hash = kube::scramble(hash + static_cast<std::uint64_t>(field(size).value));
  }
  return hash;
}

Time last_sized(const kube::Pod& pod) { return std::max(pod.meta.created, pod.resized_at); }

void append_change(kube::SizeRecord& record, std::vector<SizeChange> changes, SizeChange change) {
  change.number = changes.empty() ? 1 : changes.back().number + 1;
  changes.push_back(std::move(change));
  record.changes = kube::ChangeLog{changes};
}

/// A resize that was under way when the pin came leads away from it.
bool leads_to(const kube::Pin& pin, const SizeChange& change) {
  const auto pinned = pin.sizes();
  return !holds_for_shared(pinned, change.after, [&](const Name& name, kube::SizeField field) {
    const auto distance = [&](const kube::Sizes& sizes) {
      return std::abs(field(sizes.of(name)).value - field(pinned.of(name)).value);
    };
    return distance(change.after) >= distance(change.before);
  });
}

bool follows_increase(const kube::SizeRecord& record) {
  return std::ranges::any_of(record.increases,
                             [&](const auto& one) { return one.at >= record.reached_at; });
}

/// Fills in the cause of a change from `record.reached` to `change.after`.
void find_cause(SizeChange& change, const KeeperStep& step, Time last_kill, bool is_unsized) {
  using enum SizeChange::Cause;
  const auto& [view, record] = std::tie(step.view, step.record);
  const auto lowers_or_keeps = [&](const Name& name, kube::SizeField field) {
    return field.resource == Resource::cpu ||
           is_at_most_rounded_up(field(change.after.of(name)), field(change.before.of(name)));
  };
  const bool raises_memory = !holds_for_shared(change.after, change.before, lowers_or_keeps);
  const auto previous = previous_size_in(view.vpa->status);
  const auto* const pinned = view.pin_at(step.now);
  const bool is_for_pin = pinned && leads_to(*pinned, change);
  const bool is_rollback =
      record.rollback && record.rollback->tried.empty() && record.rollback->at >= record.reached_at;
  if (follows_increase(record) || (is_unsized && !is_for_pin && !is_rollback)) {
    change.cause = pod_template;
  } else if (is_for_pin) {
    change.cause = pinned->asked.command == "undo" ? undo : pin;
    change.detail = kube::trim(
        kube::CommandRecord{.by = pinned->asked.by, .reason = pinned->asked.reason}.str());
  } else if (is_rollback) {
    change.cause = rollback;
    change.detail = record.rollback->evidence.str();
  } else if (raises_memory && last_kill + 1s >= record.reached_at) {
    change.cause = oom_kill;
  } else if ((previous && previous->is_in_use) ||
             find_condition(view.vpa->status, "SmallerSizeInUse")) {
    change.cause = no_node;
  } else if (find_condition(view.vpa->status, "SizedByCluster")) {
    change.cause = cluster_size;
  } else if (!raises_memory && !stated_hpa_sizes(view).empty()) {
    change.cause = hpa;
  }
}

/// Whether each amount is still that from before `last`, or near the one that it gave.
bool continues(const SizeChange& last, const SizeChange& next) {
  using enum SizeChange::Cause;
  const bool has_own_cause = next.cause != last.cause && next.cause != usage;
  if (has_own_cause || next.cause == pin || next.cause == undo) return false;
  return holds_for_shared(next.after, last.after, [&](const Name& name, kube::SizeField field) {
    const auto amount = field(next.after.of(name));
    return are_alike(amount, field(last.before.of(name))) ||
           are_within(drift_in_roll_out, amount, field(last.after.of(name)));
  });
}

/// A rescue is logged when it is decided. A rescued pod is usual only if all pods are like it.
void skip_rescues_of(const kube::Pod& pod, kube::SizeRecord& record) {
  for (const auto& container : pod.containers) {
    const auto* const rescue = find_in_slot(record.rescued_pods, slot_of(pod), container.name);
    const auto has = size_in_force(pod, container);
    for (const auto resource : all_resources) {
      const auto limit = rescue ? rescue->size[resource].limit : Amount{};
      if (limit.value > 0 && are_alike(limit, has[resource].limit))
        record.reached[container.name][resource] = has[resource];
    }
  }
}

/// The change that gave the workload its size. Null if there is none.
SizeChange* last_for_all_pods(std::vector<SizeChange>& changes) {
  using enum SizeChange::Trial;
  const auto found =
      std::ranges::find_if(changes.rbegin(), changes.rend(), [](const SizeChange& one) {
        return one.cause != SizeChange::Cause::rescue && (one.trial == none || one.trial == passed);
      });
  return found == changes.rend() ? nullptr : &*found;
}

}  // namespace

const kube::Pod* ChangeTracker::take_resized_pod(const KeeperStep& step,
                                                 std::span<const kube::Pod* const> pods) {
  const auto earlier = std::exchange(seen_, {});
  seen_.reserve(step.view.pod_count());
  step.view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (!pod.node.empty()) seen_.push_back(hash_with_size(pod));
  });
  std::ranges::sort(seen_);
  const bool is_first_call = !std::exchange(has_resumed_, true);
  if (seen_ == earlier) return nullptr;
  // The only pods with the logged size may be gone.
  const bool takes_any = !step.record.trial && !step.view.vpa->spec.targets_jobs() &&
                         !has_pod_with(step.record.reached, step.view);
  const kube::Pod* newest = nullptr;
  for (const auto* const pod : pods) {
    const bool is_resized = is_first_call
                                ? last_sized(*pod) > step.record.reached_at
                                : !std::ranges::binary_search(earlier, hash_with_size(*pod));
    if ((is_resized || takes_any) && (!newest || last_sized(*pod) > last_sized(*newest)))
      newest = pod;
  }
  return newest;
}

void ChangeTracker::log_size_of(const kube::Pod& pod, const KeeperStep& step) const {
  auto& record = step.record;
  SizeChange change{.at = step.whole_second(),
                    .before = record.reached,
                    .after = size_given_to(pod, record.reached)};
  for (const auto& [name, size] : change.after) {
    if (!record.reached.has(name)) record.reached[name] = size;
  }
  if (are_alike(change.after, change.before)) return;
  auto last_kill = last_kill_;
  for (const auto& checkpoint : step.view.checkpoints) {
    if (const auto& floor = checkpoint->history.safeguards.oom_floor)
      last_kill = std::max(last_kill, floor->since);
  }
  const bool is_unsized = pod.resized_at == Time{} && are_alike(change.after, record.stated);
  find_cause(change, step, last_kill, is_unsized);
  const bool others_keep_size = has_pod_with(record.reached, step.view);
  // One pod that the webhook has missed is no new size of the workload.
  if (change.cause == SizeChange::Cause::pod_template && others_keep_size &&
      !follows_increase(record)) {
    return;
  }

  auto changes = record.changes.changes();
  auto* const last = is_rolling_out_ ? last_for_all_pods(changes) : nullptr;
  const bool is_left_behind = last && are_alike(change.after, last->before);
  if (last && continues(*last, change) &&
      (is_left_behind ? others_keep_size : step.now - record.reached_at < roll_out_counts_for)) {
    for (const auto& [name, size] : change.after) {
      for (const auto field : kube::size_fields) {
        if (!are_alike(field(size), field(last->before.of(name))))
          field(last->after[name]) = field(record.reached[name]) = field(size);
      }
    }
    record.changes = kube::ChangeLog{changes};
    return;
  }
  record.reached = change.after;
  record.reached_at = change.at;
  append_change(record, std::move(changes), std::move(change));
  step.save(SaveUrgency::prompt);
}

void ChangeTracker::observe(const KeeperStep& step, std::span<const Oom> ooms) {
  auto& record = step.record;
  for (const auto& oom : ooms) last_kill_ = std::max(last_kill_, oom.at);
  if (record.reached_at == Time{}) {
    record.reached = usual_size(step.view, &record);
    record.reached_at = step.whole_second();
  }
  const auto pods = usual_pods(step.view, &record);
  const auto* const resized = take_resized_pod(step, pods);
  if (resized) {
    skip_rescues_of(*resized, record);
    log_size_of(*resized, step);
  }
  if (record.trial) {
    is_rolling_out_ = true;
  } else if (resized || is_rolling_out_) {
    const bool lacks_pods = std::ssize(pods) < step.view.wanted_pods.value_or(0);
    is_rolling_out_ = lacks_pods || std::ranges::any_of(pods, [&](const kube::Pod* pod) {
                        return !are_alike(size_given_to(*pod, record.reached), record.reached);
                      });
  }
}

void log_trial(kube::SizeRecord& record, SizeChange::Trial state, Time now,
               const kube::Sizes& tried, std::string_view detail) {
  using enum SizeChange::Trial;
  if (!record.trial || (state == withdrawn && !record.trial->has_reached_a_pod)) return;
  const auto at = std::chrono::floor<std::chrono::seconds>(now);
  auto changes = record.changes.changes();
  const auto logged = std::ranges::find(changes, running, &SizeChange::trial);
  auto change = logged == changes.end() ? SizeChange{.at = at, .before = record.reached} : *logged;
  change.after = change.before;
  change.after.overlay(tried.empty() ? record.trial->size : tried);
  change.trial = state;
  change.detail = detail;
  if (state == passed) {
    record.reached.overlay(tried);
    record.reached_at = at;
  }
  if (logged == changes.end()) {
    append_change(record, std::move(changes), std::move(change));
  } else {
    *logged = std::move(change);
    record.changes = kube::ChangeLog{changes};
  }
}

void log_rescue(const KeeperStep& step, const kube::Pod& pod, const Name& container,
                Resource resource, const kube::Allocation& size) {
  SizeChange change{.at = step.whole_second(),
                    .before = sizes_of(pod, step.record.reached),
                    .cause = SizeChange::Cause::rescue,
                    .detail = fmt::format("only the pod {}", pod.meta.key.name)};
  change.after = change.before;
  change.after[container][resource] = size;
  auto changes = step.record.changes.changes();
  // The rescues of many pods must not push out the change that caused them.
  if (changes.empty() || changes.back().cause != change.cause ||
      step.now - changes.back().at >= roll_out_counts_for) {
    append_change(step.record, std::move(changes), std::move(change));
    return;
  }
  changes.back().after.raise(change.after);
  if (changes.back().detail != change.detail) changes.back().detail = "only some pods";
  step.record.changes = kube::ChangeLog{changes};
}

}  // namespace plumb::sizing
