#pragma once

#include <span>
#include <vector>

#include "kube/api/quota.hpp"
#include "sizing/limits/violation.hpp"

namespace plumb::sizing {

/// A reason for which a ResourceQuota would refuse a pod. It leaves out how much is in use, which
/// changes with every pod in the namespace.
struct QuotaExcess {
  enum class Type : std::uint8_t {
    too_little_left,
    /// More is in use than the quota now allows, of something that Plumb does not size.
    exceeded,
    /// A container lacks a request or limit that the quota requires.
    unstated,
  };

  Type type = Type::too_little_left;
  Name quota;
  /// As in the quota: `requests.cpu`, `pods`.
  Name line;
  /// How to format the amounts: `cpu` also for object counts, and `memory` also for storage.
  Resource spelled_as = Resource::cpu;
  kube::Quantity allowed;
  /// What one pod would take, if too little is left.
  Amount wanted;
};

/// `the ResourceQuota team allows 4 of requests.cpu, and has too little left for a pod of 587m`
std::string describe(const QuotaExcess& excess);
std::string_view remedy_for(const QuotaExcess& excess);

/// What is left of a namespace's quotas, minus what has been reserved through this object.
class QuotaAccount {
 public:
  using Changes = std::span<const kube::ContainerChange>;

  QuotaAccount() = default;
  explicit QuotaAccount(std::span<const kube::QuotaPtr> quotas);

  /// For a namespace whose quotas cannot be read.
  static QuotaAccount unknown();

  /// Whether a quota may refuse the pod if a container lacks that limit.
  bool may_demand_limit(const kube::Pod& pod, Resource resource) const;

  /// Updates to newer versions of the quotas. What they now count as used is no longer reserved.
  /// If any quota has more room than before, all reservations are dropped.
  void follow(std::span<const kube::QuotaPtr> quotas);

  /// For a new pod: set if it does not fit with `changes` made, and they are part of the reason.
  std::optional<QuotaExcess> check_new(const kube::Pod& pod, Changes changes) const;

  /// For a pod that is counted already.
  std::optional<QuotaExcess> check_resize(const kube::Pod& pod, Changes changes) const;

  /// For the pod that follows an eviction, which must be admitted, and at the new size.
  std::optional<QuotaExcess> check_replacement(const kube::Pod& pod, Changes changes) const;

  /// Whether the CPU and memory that are left are enough for the pod.
  bool has_room_for(const kube::Pod& pod, Changes changes) const;

  void charge_new(const kube::Pod& pod, Changes changes, std::int64_t pods = 1);
  void charge_growth(const kube::Pod& pod, Changes changes);

 private:
  /// One bound on CPU or memory.
  struct Line {
    kube::QuotaPtr quota;
    Resource resource;
    Side side;
    Amount unused;
    Amount reserved;

    Amount left() const { return {unused.value - reserved.value}; }
    void reserve(Amount amount, std::int64_t times);
    /// What the pod takes; nothing if the line does not cover it.
    std::optional<Amount> cost(const kube::Pod& pod, Changes changes) const;
    Amount growth(const kube::Pod& pod, Changes changes) const;
    QuotaExcess excess(const kube::Pod& pod, Changes changes) const;
  };

  template <class Refuses>
  std::optional<QuotaExcess> first_refusal(const kube::Pod& pod, Changes changes,
                                           const Refuses& refuses) const;
  std::optional<QuotaExcess> find_exceeded(const kube::Pod& pod, Changes changes) const;
  std::optional<QuotaExcess> check_beside(const kube::Pod& old_pod, Changes changes) const;

  std::vector<kube::QuotaPtr> quotas_;
  std::vector<Line> lines_;
  bool is_known_ = true;
};

}  // namespace plumb::sizing
