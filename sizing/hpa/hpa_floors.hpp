#pragma once

#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/floors.hpp"

namespace plumb::sizing {

/// Turns the rules for one VPA's HPAs into a target and floors for each container.
class HpaFloors {
 public:
  /// One resource of one container.
  struct Subject {
    const kube::Pod& pod;
    const Name& container;
    Resource resource;
    /// What it has. For a new pod, that is its template.
    kube::Allocation own;
    /// The template's, with a LimitRange's defaults. An amount that is not known is zero.
    kube::Allocation stated;
    /// The most that a floor keeps of its limit, apart from the template's.
    Amount kept_limit;
    /// It has too little history to be lowered at all.
    bool is_learning = false;
    /// It must return from a decrease that did harm.
    bool is_restored = false;
  };

  /// `view` must outlive it.
  explicit HpaFloors(const VpaView& view);

  void add(const Subject& subject, ResourceFloors& floors) const;

 private:
  void assume_ratio_if_unknown(const Subject& subject, ResourceFloors& floors) const;
  void add_cpu_target(const Subject& subject, ResourceFloors& floors) const;
  HpaTarget memory_target(const Subject& subject) const;

  const VpaView& view_;
  std::vector<HpaSize> sizes_;
};

}  // namespace plumb::sizing
