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
  /// Never lists: each watch begins with the present objects, and deletions in between are missed.
  /// It needs no right to list.
  bool watch_only = false;
};

/// What one piece of a reply held.
struct Batch {
  std::vector<Change> changes;
  /// A line about each object that could not be read.
  std::vector<Error> unreadable;
};

/// The list-then-watch protocol, without I/O: its user sends `next_request`, hands the response to
/// `finish`, and repeats.
class ListWatch {
 public:
  /// Called on the transport's thread while a reply arrives.
  using OnBatch = std::function<void(Batch)>;

  struct Progress {
    /// Set when a list has arrived whole: any other key has been deleted.
    std::optional<std::vector<ObjectKey>> listed;
    /// Set if the next request should wait.
    std::optional<Response> setback;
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
  /// The first list comes from the server's cache, and pods as protobuf, for a fraction of the
  /// cost. That cache may lag, which the watch makes up; but a later list must not go back in time,
  /// nor one that has failed come in one piece again.
  bool has_tried_quick_list_ = false;
};

}  // namespace plumb::kube
