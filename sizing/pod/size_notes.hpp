#pragma once

#include <string>

#include "kube/base/resources.hpp"

namespace plumb::sizing {

/// Why a request is not the recommended one, or a limit not in proportion to it.
enum class SizeNote : std::uint8_t {
  raised_to_range_min,
  lowered_to_range_max,
  raised_to_min_allowed,
  lowered_to_max_allowed,
  lowered_to_own_limit,
  no_limit_to_scale,
  no_request_to_scale_by,
  limit_overflowed,
  scaled_to_pod_range,
  kept_burstable,
  // The floors of the rules for decreases.
  learning,
  awaits_reading,
  awaits_trial,
  on_trial,
  kept_for_own_use,
  kept_for_common_use,
  kept_for_heap,
  heap_follows_limit,
  kept_for_peak,
  kept_for_increase,
  rolled_back,
  rescued,
  // Proportional rules.
  kept_for_surge,
  need_unknown,
  // The rules for HorizontalPodAutoscalers.
  sized_for_hpa,
  left_for_hpa,
  learning_demand,
  limit_kept_for_hpa,
  // Limit rules and decrease windows.
  limit_kept_by_rule,
  limit_awaits_new_pod,
  limit_rule_forbidden,
  outside_window,
  // What a person has asked for.
  pinned,
  paused,
};

constexpr bool is_about_unscaled_limit(SizeNote note) {
  return note == SizeNote::no_limit_to_scale || note == SizeNote::no_request_to_scale_by;
}

/// The floors that only delay a decrease.
inline constexpr std::array waiting_notes{SizeNote::learning, SizeNote::awaits_reading,
                                          SizeNote::awaits_trial, SizeNote::outside_window};

class SizeNotes {
 public:
  void add(Resource resource, SizeNote note) { bits_[resource] |= bit(note); }
  bool has(Resource resource, SizeNote note) const { return (bits_[resource] & bit(note)) != 0; }

  bool operator==(const SizeNotes&) const = default;

 private:
  static std::uint64_t bit(SizeNote note) { return std::uint64_t{1} << static_cast<int>(note); }

  PerResource<std::uint64_t> bits_;
};

/// `cpu capped to maxAllowed`. The wording is upstream's, since it ends up in an annotation.
std::string describe(Resource resource, SizeNote note);

inline constexpr auto all_size_notes = [] {
  std::array<SizeNote, static_cast<std::size_t>(SizeNote::paused) + 1> all{};
  for (std::uint8_t next = 0; auto& note : all) note = SizeNote{next++};
  return all;
}();

}  // namespace plumb::sizing
