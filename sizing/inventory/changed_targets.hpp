#pragma once

#include <unordered_map>

#include "kube/api/vpa.hpp"

namespace plumb::sizing {

/// The VPAs of one namespace whose status may still have the recommendation for an earlier target.
class ChangedTargets {
 public:
  /// `vpa` is the first version known to have the new target.
  void add(const kube::Vpa& vpa);
  void erase(const Name& vpa) { changes_.erase(vpa); }

  /// The VPA as it is, or without its recommendation until a recommender has seen the new target.
  kube::VpaPtr without_earlier_recommendation(kube::VpaPtr vpa);

 private:
  struct Change {
    std::int64_t generation = 0;
    /// For a recommender that does not say which generation it has seen.
    kube::Recommendation recommendation;
  };

  std::unordered_map<Name, Change> changes_;
};

}  // namespace plumb::sizing
