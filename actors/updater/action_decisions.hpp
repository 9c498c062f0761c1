#pragma once

#include "sizing/update/action.hpp"

// What the updater tells `plumb trace` about its actions.
namespace plumb::actors {

/// The pod, why it is acted on, the changes, and the recommendation that led to them.
std::string justify(const kube::Vpa& vpa, const sizing::Action& action);

void note_action(const kube::Vpa& vpa, const sizing::Action& action);
void note_outcome(const sizing::Action& action, const sizing::Outcome& outcome);

/// The eviction gate has granted no eviction.
void note_refusal(bool webhook_has_failed);

}  // namespace plumb::actors
