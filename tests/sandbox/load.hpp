#pragma once

#include <string_view>

#include "tests/sandbox/client.hpp"

namespace plumb::sandbox {

/// The real node has this image from the start. Its one program is in `tests/load/`.
inline constexpr std::string_view load_image = "load:1";

/// Makes a pod, or the template of one, run on either kind of node. Every container and native
/// sidecar gets the load program, which uses what the annotations in `pod.hpp` say. Any other init
/// container succeeds at once, as does a probe that executes `/load --probe`.
///
/// `ready-after` becomes a startup probe, so set that annotation first.
Document runnable(Document pod_template);

}  // namespace plumb::sandbox
