#pragma once

#include "cli/export/workload.hpp"

namespace plumb::cli::exporting {

/// The resources of each container, as a template or a file states them.
using StatedResources = std::map<Name, kube::Requirements>;

StatedResources stated_in(const kube::Pod& pod);

/// One request or limit to write.
struct QuantityChange {
  Name container;
  kube::SizeField field;
  std::optional<kube::Quantity> from;
  kube::Quantity to;

  /// `cpu request 100m → 600m`
  std::string str() const;
};

using QuantityChanges = std::vector<QuantityChange>;

/// The roundest amount that is at most 5% higher.
Amount readable_above(Resource resource, Amount amount);

/// What takes the containers in `stated` to the workload's size, rounded up. A request and its
/// limit stay unless one of them would move by `least_share` of itself. Fails if the API server
/// would refuse the pods.
Result<QuantityChanges> changes_to(const StatedResources& stated, const Workload& workload,
                                   double least_share);

/// What a person should know before merging the changes.
std::vector<std::string> cautions_on(const QuantityChanges& changes, const Workload& workload);

}  // namespace plumb::cli::exporting
