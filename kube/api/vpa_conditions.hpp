#pragma once

#include <nlohmann/json_fwd.hpp>

#include "kube/api/vpa.hpp"

// The CRD prunes status fields that it does not know. So the `state` of the condition `TYPE` is
// stored as the message of a second condition, `plumb.vpa/TYPE`. Only this file sees that one.
namespace plumb::kube {

/// State whose condition has been removed is dropped.
std::vector<Condition> decode_conditions(const Json& list);

/// Null if there are none, which makes a merge patch remove the list.
nlohmann::json encode_conditions(const std::vector<Condition>& conditions);

}  // namespace plumb::kube
