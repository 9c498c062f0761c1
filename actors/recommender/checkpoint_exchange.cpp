#include "actors/recommender/checkpoint_exchange.hpp"

#include "kube/api/deletion.hpp"
#include "kube/api/object.hpp"

namespace plumb::actors {
namespace {

kube::CheckpointPtr checkpoint_in(const kube::Response& response) {
  if (!response.ok()) return nullptr;
  return kube::parse_as<kube::CheckpointPtr>(kube::kinds::checkpoint, response.body)
      .value_or(nullptr);
}

CheckpointExchange::Outcome outcome_of(const kube::Response& failure) {
  using enum CheckpointExchange::Result;
  return {failure.is_transient() ? failed : refused, std::nullopt, failure};
}

}  // namespace

kube::ObjectKey CheckpointExchange::key() const {
  if (write_.stored) return write_.stored->meta.key;
  return kube::checkpoint_key(vpa_, container(), is_usual_name_taken_);
}

kube::Request CheckpointExchange::next_request() const {
  const auto& kind = kube::kinds::checkpoint;
  const auto& stored = write_.stored;
  if (rejection_) return {kube::Method::get, kind.path(key())};
  if (write_.needs_copy)
    return {kube::Method::post, kind.path(vpa_.ns), encode_checkpoint(copy_without_vpa(*stored))};
  if (!write_.history)
    return {kube::Method::remove, kind.path(key()), encode_deletion(stored->meta)};
  const kube::Checkpoint checkpoint{{.key = key()}, vpa_.name, container(), *write_.history};
  if (!stored) return {kube::Method::post, kind.path(vpa_.ns), encode_checkpoint(checkpoint)};
  return {kube::Method::patch, kind.path(key()), encode_checkpoint_patch(checkpoint, *stored),
          kube::media::json_patch};
}

std::optional<CheckpointExchange::Outcome> CheckpointExchange::finish(
    const kube::Response& response) {
  if (std::exchange(write_.needs_copy, false)) {
    // A copy of that name has the same history.
    if (response.ok() || response.is_conflict()) return std::nullopt;
    return outcome_of(response);
  }
  auto rejection = std::exchange(rejection_, std::nullopt);
  return rejection ? finish_read(response, std::move(*rejection)) : finish_write(response);
}

std::optional<CheckpointExchange::Outcome> CheckpointExchange::finish_write(
    const kube::Response& response) {
  if (deletes() && (response.ok() || response.is_not_found()))
    return Outcome{Result::done, nullptr};
  if (response.ok()) return Outcome{Result::done, checkpoint_in(response)};
  // The checkpoint may be gone, or have lost the annotations that the patch adds to.
  const bool may_be_outdated = write_.stored && (response.is_not_found() || response.status == 422);
  if (!response.is_conflict() && !may_be_outdated) return outcome_of(response);
  rejection_ = response;
  return std::nullopt;
}

std::optional<CheckpointExchange::Outcome> CheckpointExchange::finish_read(
    const kube::Response& response, kube::Response rejection) {
  const auto found = checkpoint_in(response);
  if (response.is_not_found()) return Outcome{Result::conflict, nullptr, std::move(rejection)};
  if (!found) return outcome_of(response);

  if (found->vpa == vpa_.name && found->container == container()) {
    const bool has_changed = !write_.stored || found->meta.version != write_.stored->meta.version;
    return Outcome{has_changed ? Result::conflict : Result::refused, found, std::move(rejection)};
  }
  if (write_.stored) return Outcome{Result::conflict, nullptr, std::move(rejection)};
  if (!std::exchange(is_usual_name_taken_, true)) return std::nullopt;
  return Outcome{Result::refused, nullptr, std::move(rejection)};
}

}  // namespace plumb::actors
