#include "kube/prometheus/query_sequence.hpp"

namespace plumb::kube {

PrometheusQuery* QuerySequence::current() {
  if (queued_.empty()) plan();
  return queued_.empty() ? nullptr : &queued_.front().first;
}

tl::expected<std::string, QueryError> QuerySequence::finish(const Response& response) {
  auto& [query, need] = queued_.front();
  auto outcome = query.finish(response);
  if (outcome || (need == Need::optional && !outcome.error().may_pass())) {
    drop_current();
    return outcome.value_or("");
  }
  if (outcome.error().cause == QueryError::Cause::too_large && ask_for_less()) return "";
  return outcome;
}

}  // namespace plumb::kube
