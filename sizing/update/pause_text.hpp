#pragma once

#include "kube/api/pin.hpp"
#include "sizing/update/hold.hpp"

// The wording of pauses and pins, for holds and for the commands.
namespace plumb::sizing {

/// `ns` is that of the VPA, or the one that is paused.
HoldText text_of(const kube::Pause& pause, const Name& ns);
HoldText text_of(const kube::Pin& pin);

/// ` until 2026-01-02T03:04:05Z`, or nothing.
std::string until_phrase(std::optional<Time> until);

}  // namespace plumb::sizing
