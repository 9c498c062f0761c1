#pragma once

#include "kube/client/request.hpp"
#include "sizing/recommender/checkpoint_reconciler.hpp"

namespace plumb::actors {

/// The requests that carry out one write of a checkpoint, without I/O. The caller sends
/// `next_request`, passes the response to `finish`, and repeats until that returns an outcome.
///
/// A write carries the resourceVersion that it is based on. After a conflict the checkpoint is read
/// back, so history is never overwritten before it has been read.
class CheckpointExchange {
 public:
  enum class Result : std::uint8_t {
    done,
    /// Another writer changed the checkpoint. A retry can succeed once that change is loaded.
    conflict,
    /// A retry would fail in the same way.
    refused,
    /// A transient error.
    failed,
  };

  struct Outcome {
    Result result = Result::done;
    /// The checkpoint on the API server, if known. Null if it does not exist.
    std::optional<kube::CheckpointPtr> stored;
    /// The response that made the write fail.
    kube::Response cause;
  };

  CheckpointExchange(kube::ObjectKey vpa, sizing::CheckpointWrite write)
      : vpa_(std::move(vpa)), write_(std::move(write)) {}

  kube::Request next_request() const;
  std::optional<Outcome> finish(const kube::Response& response);

  kube::ObjectKey key() const;
  const Name& container() const { return write_.container; }
  bool deletes() const { return !write_.history; }

 private:
  std::optional<Outcome> finish_write(const kube::Response& response);
  std::optional<Outcome> finish_read(const kube::Response& response, kube::Response rejection);

  kube::ObjectKey vpa_;
  sizing::CheckpointWrite write_;
  /// The answer to the write, while the checkpoint is being read back.
  std::optional<kube::Response> rejection_;
  bool is_usual_name_taken_ = false;
};

}  // namespace plumb::actors
