#pragma once

#include <deque>

#include "kube/prometheus/query.hpp"

namespace plumb::kube {

/// Queries that are sent one after another, where an answer decides what is asked next. The caller
/// sends the request of `current`, passes the response to `finish`, and repeats until that is null.
class QuerySequence {
 public:
  QuerySequence() = default;
  QuerySequence(const QuerySequence&) = delete;
  QuerySequence& operator=(const QuerySequence&) = delete;
  virtual ~QuerySequence() = default;

  PrometheusQuery* current();

  /// After an error the query is still the current one. Otherwise returns a warning, if any.
  tl::expected<std::string, QueryError> finish(const Response& response);

 protected:
  /// Not every server has every endpoint, so the refusal of an optional query is no error.
  enum class Need : bool { optional, required };

  void add(PrometheusQuery query, Need need) { queued_.emplace_back(std::move(query), need); }
  void drop_current() { queued_.pop_front(); }
  void drop_queued() { queued_.clear(); }

  /// Called when no query is queued. Adding none ends the sequence.
  virtual void plan() {}
  /// Called after a query has failed. Returns whether a smaller one has replaced it.
  virtual bool ask_for_less(QueryError::Cause) { return false; }

 private:
  std::deque<std::pair<PrometheusQuery, Need>> queued_;
};

}  // namespace plumb::kube
