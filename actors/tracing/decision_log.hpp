#pragma once

#include <list>
#include <map>
#include <mutex>

#include "config/trace_target.hpp"
#include "kube/client/clock.hpp"
#include "messages/spans/decision.hpp"

namespace plumb::tracing {

/// A replica's recent decisions. When it is full, it drops the oldest. Thread-safe.
class DecisionLog {
 public:
  static constexpr std::size_t usual_capacity = std::size_t{8} << 20U;
  static constexpr Duration kept_for = 24h;
  /// One VPA may take no more than this part of the capacity. So may the decisions of one kind of
  /// actor that concern no VPA.
  static constexpr std::size_t shares = 64;
  static constexpr std::size_t longest_detail = 2000;

  /// `capacity` is in bytes.
  explicit DecisionLog(const kube::Clock& clock, std::size_t capacity = usual_capacity)
      : clock_(clock), capacity_(capacity), started_(clock.now()), complete_since_(started_) {}

  void set_identity(std::string identity);
  void add(DecisionRecord record);

  /// The decisions of the last `span` that concern the target, or no VPA.
  DecisionPage read(const Target& target, Duration span) const;

  std::size_t bytes() const;

 private:
  /// A VPA, or else a kind of actor.
  using Subject = std::pair<kube::ObjectKey, Name>;

  struct Entry {
    /// Entries are numbered in the order in which they were added.
    std::uint64_t number;
    Uptime added;
    DecisionRecord record;
  };

  struct Share {
    std::list<Entry> entries;
    std::size_t bytes = 0;
    /// The time of the last entry that was dropped because the share was full.
    Time complete_since;
  };
  using Shares = std::map<Subject, Share>;

  static std::size_t bytes_of(const DecisionRecord& record);
  void absorb_repeat(Share& share, DecisionRecord& record);
  void erase(Share& share, std::list<Entry>::iterator entry);
  void drop_oldest();

  const kube::Clock& clock_;
  std::size_t capacity_;
  Time started_;

  mutable std::mutex mutex_;
  std::string identity_;
  Shares shares_;
  /// By the number of their oldest entry.
  std::map<std::uint64_t, Shares::iterator> by_age_;
  std::size_t bytes_ = 0;
  std::uint64_t added_ = 0;
  Time complete_since_;
};

}  // namespace plumb::tracing
