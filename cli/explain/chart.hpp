#pragma once

#include <span>
#include <string>

#include "kube/api/checkpoint.hpp"

namespace plumb::cli::explain {

/// A histogram in one line, on the scale of its buckets, which is nearly logarithmic.
struct Chart {
  static constexpr std::size_t usual_width = 40;

  /// The amounts at its two ends, which include the request and the target.
  Amount from;
  Amount to;
  std::string bars;
  /// `R` under the request and `T` under the target, or `=` if they meet.
  std::string marks;
};

/// `usage` must not be empty.
Chart draw_chart(Resource resource, std::span<const kube::SavedHistogram::Bucket> usage,
                 const std::optional<kube::Quantity>& request,
                 const std::optional<kube::Quantity>& target,
                 std::size_t width = Chart::usual_width);

}  // namespace plumb::cli::explain
