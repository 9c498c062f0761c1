#include "kube/prometheus/query_sequence.hpp"

namespace plumb::kube {

PrometheusQuery* QuerySequence::current() {
  if (queued_.empty()) plan();
  return queued_.empty() ? nullptr : &queued_.front().first;
}

tl::expected<std::string, QueryError> QuerySequence::finish(const Response& response) {
  auto& [query, need] = queued_.front();
  auto outcome = query.finish(response);
  if (outcome) {
    drop_current();
    return outcome;
  }
  if (ask_for_less(outcome.error().cause)) return "";
  if (need == Need::optional && !outcome.error().may_pass()) {
    auto warning = response.is_not_found()
                       ? ""
                       : fmt::format(
                             "an optional query was refused, so labels or pods that are gone "
                             "may be missed: {}",
                             outcome.error().message);
    drop_current();
    return warning;
  }
  return outcome;
}

}  // namespace plumb::kube
