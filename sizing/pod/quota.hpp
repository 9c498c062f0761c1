#pragma once

#include <span>
#include <vector>

#include "kube/api/quota.hpp"
#include "sizing/pod/violation.hpp"

namespace plumb::sizing {

/// A reason for which a ResourceQuota would refuse a pod.
struct QuotaExcess {
  Name quota;
  Resource resource = Resource::cpu;
  Side side = Side::request;
  kube::Quantity hard;
};

/// `the ResourceQuota team has too little left of requests.cpu=4`
std::string describe(const QuotaExcess& excess);

/// What is left of a namespace's quotas, less what has been promised from this account.
class QuotaAccount {
 public:
  using Changes = std::span<const kube::ContainerChange>;

  QuotaAccount() = default;
  explicit QuotaAccount(std::span<const kube::QuotaPtr> quotas);

  /// Whether these are the very versions that the account was opened with.
  bool is_based_on(std::span<const kube::QuotaPtr> quotas) const;

  /// For a new pod: set if it does not fit with `changes` made, and they are part of the reason.
  std::optional<QuotaExcess> check_new(const kube::Pod& pod, Changes changes) const;

  /// For a pod that is counted already.
  std::optional<QuotaExcess> check_resize(const kube::Pod& pod, Changes changes) const;

  /// For the pod that follows an eviction, which must be admitted, and at the new size.
  std::optional<QuotaExcess> check_replacement(const kube::Pod& pod, Changes changes) const;

  void charge_new(const kube::Pod& pod, Changes changes) { charge(pod, changes, false); }
  void charge_growth(const kube::Pod& pod, Changes changes) { charge(pod, changes, true); }

 private:
  struct Line {
    kube::QuotaPtr quota;
    Resource resource;
    Side side;
    Amount left;
  };

  /// What the pod takes from a line; nothing if the line does not cover it.
  static std::optional<Amount> cost(const Line& line, const kube::Pod& pod, Changes changes);
  static QuotaExcess excess_of(const Line& line);
  std::optional<QuotaExcess> check_in_place_of(const kube::Pod& pod, Changes changes,
                                               bool only_growth) const;
  void charge(const kube::Pod& pod, Changes changes, bool only_growth);

  std::vector<kube::QuotaPtr> quotas_;
  std::vector<Line> lines_;
};

}  // namespace plumb::sizing
