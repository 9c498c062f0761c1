#include "actors/leader/status_author.hpp"

#include <boost/container_hash/hash.hpp>

namespace plumb::actors {
namespace {

std::size_t fingerprint_of(const sizing::StatusPart& part) {
  auto hash = static_cast<std::size_t>(part.observed_generation.value_or(0)) + 1;
  for (const auto& condition : part.conditions) {
    for (const auto* text : {&condition.type, &condition.status, &condition.reason,
                             &condition.message, &condition.state}) {
      boost::hash_combine(hash, text->hash());
    }
  }
  if (!part.recommendation) return hash;
  for (const auto& entry : *part.recommendation) {
    boost::hash_combine(hash, entry.container.hash());
    for (const auto* list :
         {&entry.target, &entry.lower_bound, &entry.upper_bound, &entry.uncapped_target}) {
      for (const auto resource : all_resources)
        boost::hash_combine(hash, kube::amount_in(*list, resource).value);
    }
  }
  return hash;
}

}  // namespace

std::optional<msg::ProposeStatus> StatusAuthor::consider(const kube::VpaPtr& vpa,
                                                         sizing::StatusPart part, Time now,
                                                         bool resend) {
  const auto fingerprint = fingerprint_of(part);
  const bool has_changed = std::exchange(last_considered_, fingerprint) != fingerprint;
  if (!has_changed && !resend) return std::nullopt;
  // A part that is still queued must be replaced, even if the new part equals the stored status.
  const auto version = stable_hash(vpa->meta.version);
  const bool replaces_pending = has_changed && proposed_on_ == version;
  const auto change = sizing::compare(vpa->status, sizing::with_part(vpa->status, part, now));
  if (change == sizing::StatusChange::none && !replaces_pending) return std::nullopt;
  proposed_on_ = version;
  return msg::ProposeStatus{vpa, std::move(part)};
}

}  // namespace plumb::actors
