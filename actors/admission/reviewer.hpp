#pragma once

#include <functional>
#include <mutex>

#include "actors/cluster/shared_inventory.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/telemetry/log.hpp"
#include "config/settings.hpp"
#include "kube/api/review.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/admission/reinvocation.hpp"
#include "sizing/admission/trial_admissions.hpp"
#include "sizing/pod/recent_admissions.hpp"

namespace plumb::actors {

/// Answers admission reviews from memory, on the caller's thread. Only a pod whose owner is too new
/// for the cache waits for anything. Thread-safe.
///
/// Anyone can send a review. A review without the real UID of the pod's owner gets the same answer
/// as a pod without a VPA, and is not counted against quotas.
class Reviewer : public std::enable_shared_from_this<Reviewer> {
 public:
  /// See `msg::FindOwner`.
  using OnOwner = std::function<void(bool is_found, const std::optional<kube::ObjectRef>& parent)>;
  using FindOwner = std::function<void(sizing::OwnerKey, Name uid, OnOwner)>;
  /// Gets the body of the answer, or an error if the request was not an AdmissionReview.
  using Answer = std::function<void(Result<std::string>)>;

  Reviewer(Runtime& runtime, const Settings& settings, std::shared_ptr<SharedInventory> inventory,
           FindOwner find_owner);

  void review(std::string_view body, Answer answer);

  /// Counts a request that was rejected before its body was read.
  void count_refusal();

 private:
  enum class Subject : std::uint8_t { unknown, pod, vpa };

  struct PendingReview {
    kube::Review review;
    Answer answer;
    Uptime began;
    Uptime decoded;
    int owners_asked_for = 0;

    const kube::Pod& pod() const { return std::get<kube::Pod>(review.subject); }
    sizing::OwnerKey owner() const { return {review.key.ns, *pod().controller}; }
  };

  kube::Verdict admit_vpa(const kube::Review& review, const kube::VpaChange& change) const;
  void check_owner(const std::shared_ptr<PendingReview>& pending);
  void admit_if_found(const std::shared_ptr<PendingReview>& pending, bool is_found,
                      const std::optional<kube::ObjectRef>& parent);
  void admit_pod(const std::shared_ptr<PendingReview>& pending,
                 const std::optional<kube::ObjectRef>& ancestor);
  kube::Verdict size(const kube::Review& review, const sizing::Inventory::Admission& found);
  kube::Verdict size_within_quotas(const kube::Review& review, const sizing::WebhookCall& call,
                                   const sizing::Inventory::Admission& found);
  sizing::PodFloors floors_for(const kube::Pod& pod, const kube::Review& review,
                               const sizing::WebhookCall& call,
                               const sizing::Inventory::Admission& found);
  void conclude(const PendingReview& finished, Subject subject, const kube::Verdict& verdict);
  prometheus::Histogram& latency(Subject subject, kube::Verdict::Outcome outcome);

  Runtime& runtime_;
  sizing::AdmissionRules rules_;
  Name installation_;
  std::shared_ptr<SharedInventory> inventory_;
  FindOwner find_owner_;
  /// Only then is quota reserved for the remaining pods of a scale-up.
  bool sees_pods_;

  /// By subject, then by outcome.
  std::array<prometheus::Histogram*, 9> latencies_{};
  /// Reading, admitting, building and writing the response, and the total.
  std::array<prometheus::Histogram*, 5> steps_{};
  /// Without a patch, and with one.
  std::array<prometheus::Counter*, 2> pods_{};

  struct Burst {
    Uptime since;
    sizing::RecentAdmissions admissions;
  };

  std::mutex mutex_;
  /// By namespace.
  std::unordered_map<Name, Burst> recent_;
  sizing::TrialAdmissions trials_;
  log::ThrottledWarnings warnings_;
  log::ThrottledWarnings unconfirmed_owners_;
};

}  // namespace plumb::actors
