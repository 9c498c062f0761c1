#pragma once

// What an onlooker can read from the stored objects.

#include <set>

#include "kube/api/checkpoint.hpp"
#include "kube/api/vpa.hpp"
#include "tests/actors/model/workloads.hpp"

namespace plumb::model {

inline const Address lease_address = address_of(kube::kinds::lease, "plumb", "kube-system");

/// Empty if there is none.
std::string lease_holder(const Store& store);

/// Zero if there is none.
Size target_of(const Store& store, const std::string& vpa);

/// Empty if the VPA lacks that condition.
std::string condition_message(const Store& store, const std::string& vpa, std::string_view type);

/// What a checkpoint holds, open windows included. All is zero for one that does not exist.
struct Saved {
  std::int64_t samples = 0;
  std::optional<Time> first_sample;
  std::optional<Time> last_sample;
  /// The end of its bucket.
  Amount highest_peak;
  /// Of all memory peaks. One whose window ends at the origin weighs 1.
  double peak_weight = 0;
  std::optional<kube::ObjectRef> target;
  std::set<kube::PodId> young_pods;
};

Saved saved_in(const StoredPtr& checkpoint);

}  // namespace plumb::model
