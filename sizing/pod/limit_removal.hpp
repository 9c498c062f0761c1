#pragma once

#include "sizing/pod/floors.hpp"
#include "sizing/pod/quota.hpp"

namespace plumb::sizing {

/// The limits that a new pod loses under the rule `None`. They need no recommendation.
std::vector<kube::ContainerChange> limits_to_remove(const kube::Pod& pod, const kube::VpaSpec& spec,
                                                    const PodFloors& floors,
                                                    const QuotaAccount& quotas);

}  // namespace plumb::sizing
