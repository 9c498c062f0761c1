#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::cli {

/// For a busy workload, an HPA on CPU utilization reserves demand / utilization, whatever the
/// request is. An `AverageValue` of today's threshold scales alike, and lets the request fall.
struct HpaChange {
  /// Turns one metric into an `AverageValue`.
  struct Edit {
    kube::HpaPtr hpa;
    kube::HpaMetric metric;
    Amount average_value;

    /// `resource` or `containerResource`
    std::string source_field() const;
    /// `500m`
    std::string value() const;
    std::string instruction() const;
  };

  std::vector<Edit> edits;
  /// The CPU requests of the present pods, and how much of that Plumb would then take back.
  Amount requested;
  Amount freed;

  /// `in the HorizontalPodAutoscaler web, set spec.metrics[0].resource.target to {…}`
  std::string instruction() const;
};

/// Nothing unless the workload is busy, and the change would free a tenth of its CPU.
std::optional<HpaChange> suggest_hpa_change(const sizing::VpaView& view, Time now);

/// The instruction, and what it frees.
std::string describe(const HpaChange& change);
nlohmann::ordered_json json_of(const HpaChange& change);

}  // namespace plumb::cli
