#pragma once

#include "kube/api/dry_run_vpa.hpp"
#include "kube/api/kinds.hpp"
#include "kube/client/request.hpp"

namespace plumb::kube {

/// A creation that goes through admission and stores nothing.
inline Request dry_run_request(const std::string& path, std::string body, Lane lane,
                               Duration timeout) {
  return {.method = Method::post,
          .path = path + "?dryRun=All",
          .body = std::move(body),
          .lane = lane,
          .timeout = timeout};
}

/// See `encode_dry_run_vpa`.
inline Request dry_run_vpa_request(const Name& ns, Lane lane, Duration timeout,
                                   const StringMap& labels = {}) {
  return dry_run_request(kinds::vpa.path(ns), encode_dry_run_vpa(ns, labels), lane, timeout);
}

}  // namespace plumb::kube
