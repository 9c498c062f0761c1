#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "kube/base/resources.hpp"
#include "tests/sandbox/client.hpp"

namespace plumb::e2e {

using sandbox::Document;
namespace kinds = kube::kinds;

/// Reads a size as these tests write it: `100m/50Mi`, `100m` for CPU alone, `/50Mi` for memory.
kube::ResourceList size_from(std::string_view text);
std::string describe(const kube::ResourceList& list);

/// Reads a resource map from an object.
kube::ResourceList size_in(const Document& resources);

/// The containers of every workload, in order.
inline constexpr std::array<std::string_view, 3> container_names{"first", "second", "third"};

/// A steady usage, and the target that default flags make of it.
inline constexpr auto steady_usage = "cpu=500m,memory=500Mi";
inline constexpr auto steady_target = "587m/628694953";

/// For `Workload::annotations`. Without it, a Job's pods are not evicted.
inline const std::map<std::string, std::string> safe_to_evict{
    {"cluster-autoscaler.kubernetes.io/safe-to-evict", "true"}};

struct Sizes {
  std::string requests = "100m/100Mi";
  std::string limits;
};

/// Its pods are labelled `app=NAME`.
struct Workload {
  const kube::Kind* kind = &kinds::deployment;
  std::string name = "web";
  int replicas = 3;
  std::vector<Sizes> containers{Sizes{}};
  /// As in the sandbox's annotations; empty for none.
  std::string usage;
  std::string ready_after;
  std::map<std::string, std::string> annotations;
  /// Further JSON members of the pods' `spec`.
  std::string spec;
};

/// It has the name of its workload.
struct Autoscaler {
  std::string mode = "Recreate";
  /// JSON members of a container policy for `*`, of `updatePolicy`, and of `spec`.
  std::string policy;
  std::string update_policy;
  std::string spec;
  /// If empty, the default one.
  std::string recommender;
  std::map<std::string, std::string> annotations;
};

/// A recommendation written by hand.
struct Advice {
  std::string target;
  std::string container = "first";
  /// Empty for the target.
  std::string lower_bound;
  std::string upper_bound;
};

/// The object with these JSON members.
Document members(std::string_view text);

Document pod_template(const Workload& workload);
Document workload_object(const Workload& workload);
Document autoscaler_object(const Workload& workload, const Autoscaler& autoscaler);
Document advice_status(const std::vector<Advice>& advice);

/// Makes a stored object the controller of `child`.
Document owned_by(Document child, const Document& owner);

/// A pod of `workload`, as its controller `owner` would create it.
Document pod_object(const Workload& workload, const Document& owner);

/// The AdmissionReview with which the API server would ask about a new pod.
Document pod_review(const Name& ns, const Document& pod);

}  // namespace plumb::e2e
