#include "actors/tracing/decision_log.hpp"

#include <algorithm>

namespace plumb::tracing {
namespace {

/// Two tree nodes, with the allocator's headers, and a VPA's names if nothing else has them.
constexpr std::size_t bytes_of_a_share = 320;

/// The figures of an attempt follow its first semicolon, and may drift between retries.
bool is_same_attempt(const Decision& a, const Decision& b) {
  const auto head = [](std::string_view detail) { return detail.substr(0, detail.find(';')); };
  return a.reason == b.reason && head(a.detail) == head(b.detail);
}

}  // namespace

/// The trigger is counted although records may share it.
std::size_t DecisionLog::bytes_of(const DecisionRecord& record) {
  constexpr std::size_t links_and_headers = 96;
  return sizeof(Entry) + links_and_headers + record.decision.detail.size() +
         record.trigger.view().size();
}

void DecisionLog::set_identity(std::string identity) {
  const std::scoped_lock lock{mutex_};
  identity_ = std::move(identity);
}

void DecisionLog::add(DecisionRecord record) {
  auto& detail = record.decision.detail;
  if (detail.size() > longest_detail) detail = detail.substr(0, longest_detail) + "...";
  detail.shrink_to_fit();
  record.first_at = record.at;
  const auto now = clock_.uptime();

  const std::scoped_lock lock{mutex_};
  const auto [found, is_new] =
      shares_.try_emplace({record.vpa, record.vpa.name.empty() ? record.actor : Name{}});
  auto& share = found->second;
  if (is_new) {
    bytes_ += bytes_of_a_share;
  } else {
    by_age_.erase(share.entries.front().number);
  }
  absorb_repeat(share, record);
  share.bytes += bytes_of(record);
  bytes_ += bytes_of(record);
  share.entries.push_back({++added_, now, std::move(record)});
  while (share.bytes > capacity_ / shares && share.entries.size() > 1) {
    share.complete_since = share.entries.front().record.at;
    erase(share, share.entries.begin());
  }
  by_age_.emplace(share.entries.front().number, found);

  const auto has_expired = [&](const Share& one) {
    return one.entries.front().added + kept_for < now;
  };
  while (!by_age_.empty() && (bytes_ > capacity_ || has_expired(by_age_.begin()->second->second)))
    drop_oldest();
}

/// An attempt counts as repeated only if it was the last decision, or a failure has followed it.
void DecisionLog::absorb_repeat(Share& share, DecisionRecord& record) {
  constexpr int most_compared = 32;
  bool is_retry = record.decision.is_failure;
  auto entry = share.entries.end();
  for (int compared = 0; compared < most_compared && entry != share.entries.begin(); ++compared) {
    const auto& earlier = (--entry)->record;
    if (is_same_attempt(earlier.decision, record.decision)) {
      if (!is_retry && (compared > 0 || earlier.decision != record.decision)) return;
      record.count += earlier.count;
      record.first_at = earlier.first_at;
      erase(share, entry);
      return;
    }
    is_retry = is_retry || earlier.decision.is_failure;
  }
}

void DecisionLog::erase(Share& share, std::list<Entry>::iterator entry) {
  share.bytes -= bytes_of(entry->record);
  bytes_ -= bytes_of(entry->record);
  share.entries.erase(entry);
}

void DecisionLog::drop_oldest() {
  auto oldest = by_age_.extract(by_age_.begin());
  auto& share = oldest.mapped()->second;
  complete_since_ = std::max(complete_since_, share.entries.front().record.at);
  erase(share, share.entries.begin());
  if (share.entries.empty()) {
    shares_.erase(oldest.mapped());
    bytes_ -= bytes_of_a_share;
  } else {
    oldest.key() = share.entries.front().number;
    by_age_.insert(std::move(oldest));
  }
}

DecisionPage DecisionLog::read(const Target& target, Duration span) const {
  const auto since = clock_.uptime() - span;
  DecisionPage page{.replica_started = started_};
  std::vector<Entry> found;
  {
    const std::scoped_lock lock{mutex_};
    page.identity = identity_;
    page.complete_since = complete_since_;
    for (const auto& [subject, share] : shares_) {
      if (!subject.first.name.empty() && !target.covers(subject.first)) continue;
      page.complete_since = std::max(page.complete_since, share.complete_since);
      std::ranges::copy_if(share.entries, std::back_inserter(found),
                           [&](const Entry& one) { return one.added >= since; });
    }
  }
  std::ranges::sort(found, {}, &Entry::number);
  page.records.reserve(found.size());
  for (auto& one : found) page.records.push_back(std::move(one.record));
  return page;
}

std::size_t DecisionLog::bytes() const {
  const std::scoped_lock lock{mutex_};
  return bytes_;
}

}  // namespace plumb::tracing
