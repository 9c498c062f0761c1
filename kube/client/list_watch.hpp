#pragma once

#include <functional>
#include <vector>

#include "kube/api/object.hpp"
#include "kube/client/request.hpp"

namespace plumb::kube {

/// A collection to keep a copy of.
struct Source {
  const Kind* kind = nullptr;
  /// Empty for every namespace.
  Name ns;
  std::string field_selector;
  /// Never lists, and so needs no `list` permission. Each watch begins with the current objects.
  /// Deletions between two watches are missed.
  bool watch_only = false;
};

/// The objects in one chunk of a reply.
struct Batch {
  std::vector<Change> changes;
  /// A line about each object that could not be read.
  std::vector<Error> unreadable;
};

/// The list-then-watch protocol. It does no I/O: the caller sends `next_request`, passes the
/// response to `finish`, and repeats.
class ListWatch {
 public:
  /// Called on the transport's thread while a reply arrives.
  using OnBatch = std::function<void(Batch)>;

  struct Progress {
    /// Set when a list is complete. Any object that is not in it has been deleted.
    std::optional<std::vector<ObjectKey>> listed;
    /// Set if the request failed. The caller should back off before the next one.
    std::optional<Response> failure;
  };

  ListWatch(Source source, OnBatch on_batch);

  /// `watch_for` is how long the server should keep a watch open.
  Request next_request(std::chrono::seconds watch_for);

  Progress finish(const Response& response, Duration took);

  bool is_watching() const { return source_.watch_only || !resume_from_.empty(); }

 private:
  class Reader;

  Progress finish_page(const Response& response);
  Progress finish_watch(const Response& response, Duration took);

  Source source_;
  OnBatch on_batch_;
  std::shared_ptr<Reader> reader_;

  /// Empty while a list is needed.
  ResourceVersion resume_from_;
  std::string next_page_;
  std::vector<ObjectKey> listed_;
  int expired_lists_ = 0;
  /// The first list comes from the API server's watch cache, with pods as protobuf, which is much
  /// cheaper. That cache may lag, and the watch catches up. Later lists are consistent and paged:
  /// they must not go back in time, and an unpaged list may fail again.
  bool has_tried_cached_list_ = false;
};

}  // namespace plumb::kube
