#pragma once

#include "kube/client/request.hpp"
#include "sizing/recommender/checkpoint_reconciler.hpp"

namespace plumb::actors {

/// The requests that carry out one write of a checkpoint, without I/O: its user sends
/// `next_request`, hands the response to `finish`, and repeats until there is an ending.
///
/// A write names the version that it is based on. If that is not the stored one, the stored one is
/// read back instead, so nothing is ever written over history that has not been read.
class CheckpointExchange {
 public:
  enum class Result : std::uint8_t {
    done,
    /// Somebody else has written. Once that is taken in, another try can succeed.
    overtaken,
    /// Another try would fare no better.
    refused,
    /// The server is in trouble.
    failed,
  };

  struct Ending {
    Result result = Result::done;
    /// What the server has now, if that was learnt; null if it has none.
    std::optional<kube::CheckpointPtr> stored;
    /// Why it is not done.
    kube::Response cause;
  };

  CheckpointExchange(kube::ObjectKey vpa, sizing::CheckpointWrite write)
      : vpa_(std::move(vpa)), write_(std::move(write)) {}

  kube::Request next_request() const;
  std::optional<Ending> finish(const kube::Response& response);

  kube::ObjectKey key() const;
  const Name& container() const { return write_.container; }
  bool deletes() const { return !write_.history; }

 private:
  std::optional<Ending> finish_write(const kube::Response& response);
  std::optional<Ending> finish_read(const kube::Response& response, kube::Response rejection);

  kube::ObjectKey vpa_;
  sizing::CheckpointWrite write_;
  /// The answer to the write, while the checkpoint is being read back.
  std::optional<kube::Response> rejection_;
  bool is_usual_name_taken_ = false;
};

}  // namespace plumb::actors
