#pragma once

#include <functional>
#include <mutex>

#include "actors/cluster/shared_inventory.hpp"
#include "actors/runtime/log.hpp"
#include "actors/runtime/runtime.hpp"
#include "kube/api/review.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/admission/reinvocation.hpp"
#include "sizing/pod/recent_admissions.hpp"

namespace plumb::actors {

/// Answers admission reviews from memory, on the caller's thread. Only a pod whose owner is too new
/// for the cache waits for anything. Safe between threads.
class Reviewer : public std::enable_shared_from_this<Reviewer> {
 public:
  using OnParent = std::function<void(const std::optional<kube::ObjectRef>&)>;
  using FindParent = std::function<void(sizing::OwnerKey, OnParent)>;
  /// Gets the body of the answer, or an error if what came was no review.
  using Answer = std::function<void(Result<std::string>)>;

  /// Unless the inventory `sees_pods`, no quota is kept for the later pods of a scale-up.
  Reviewer(Runtime& runtime, const sizing::AdmissionRules& rules,
           std::shared_ptr<SharedInventory> inventory, FindParent find_parent, bool sees_pods);

  void review(std::string_view body, Answer answer);

  /// Counts a request that was turned away before its body was looked at.
  void count_refusal();

 private:
  enum class Subject : std::uint8_t { unknown, pod, vpa };

  struct Case {
    kube::Review review;
    Answer answer;
    Uptime began;
    Uptime decoded;
    int owners_asked_for = 0;
  };

  void admit_pod(const std::shared_ptr<Case>& pending, const std::optional<kube::ObjectRef>& owner);
  kube::Verdict size(const kube::Review& review, const sizing::Inventory::Admission& found);
  kube::Verdict size_within_quotas(const sizing::WebhookCall& call, bool is_dry_run,
                                   const sizing::Inventory::Admission& found);
  void conclude(const Case& finished, Subject subject, const kube::Verdict& verdict);
  prometheus::Histogram& latency(Subject subject, kube::Verdict::Outcome outcome);

  Runtime& runtime_;
  sizing::AdmissionRules rules_;
  std::shared_ptr<SharedInventory> inventory_;
  FindParent find_parent_;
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
  log::Complaints complaints_;
};

}  // namespace plumb::actors
