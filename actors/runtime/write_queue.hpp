#pragma once

#include <array>
#include <list>
#include <optional>
#include <set>
#include <unordered_map>

#include "actors/runtime/runtime.hpp"
#include "kube/api/metadata.hpp"
#include "kube/client/request.hpp"

namespace plumb::actors {

/// VPAs that have something to write, by priority and then by age. A VPA is in it once however
/// often it is pushed, so a slow server makes the queue merge instead of grow.
///
/// A VPA whose write has failed waits in a separate retry queue, so that it delays no other VPA.
/// All writes pause only after an error that concerns the whole server, such as a 429.
class WriteQueue {
 public:
  enum class Priority : std::uint8_t { urgent, normal, routine };

  static constexpr std::array priorities{Priority::urgent, Priority::normal, Priority::routine};

  struct Item {
    kube::ObjectKey vpa;
    Uptime since;
    Priority priority = Priority::normal;
    /// Consecutive failed writes of this VPA.
    std::int64_t failures = 0;
    bool is_retry = false;
  };

  /// `window` is how many writes may be in flight for each priority, and for retries.
  WriteQueue(Runtime& runtime, std::size_t window) : runtime_(&runtime), window_(window) {}

  /// A VPA that is being written waits until that has ended.
  void push(const kube::ObjectKey& vpa, Priority priority, Uptime since);

  bool may_start(Priority priority) const;
  /// Takes the oldest VPA of that priority, and marks it as being written.
  Item start(Priority priority);
  /// Takes the VPA that has failed least often, if a retry may start now.
  std::optional<Item> start_retry();
  /// When a pause ends that is holding a write back.
  Uptime resumes_at() const;

  /// End each write with one of these three. `finish` returns whether the VPA has been pushed
  /// again.
  bool finish(const Item& item);
  void repeat_at_once(const Item& item);
  void retry_later(const Item& item, const kube::Response& failure);

  /// The server has stored a write.
  void note_success(const Item& item);
  void end_pauses() { server_pause_ = retry_pause_ = {}; }

  std::size_t in_flight() const { return in_flight_[0] + in_flight_[1] + in_flight_[2]; }
  /// Without those that are being written.
  std::size_t waiting() const { return states_.size() - in_flight() - retries_in_flight_; }
  bool empty() const { return states_.empty(); }
  void clear() { *this = {*runtime_, window_}; }

  /// Since when the oldest VPA has waited, among retries and those with at least that priority.
  std::optional<Uptime> oldest(Priority least) const;

 private:
  struct Pause {
    Backoff backoff;
    Uptime ends;

    /// Writes that fail together count once.
    void extend(Runtime& runtime, const kube::Response& failure);
  };

  enum class Stage : std::uint8_t { waiting, writing, failed };

  struct State {
    Stage stage = Stage::waiting;
    /// Unset while it is being written and has not been pushed again.
    std::optional<Priority> waits_as;
    Uptime since;
    std::int64_t failures = 0;
    /// Valid while it is `waiting`.
    std::list<kube::ObjectKey>::iterator place;
  };

  static std::size_t index(Priority priority) { return static_cast<std::size_t>(priority); }
  Uptime uptime() const { return runtime_->clock.uptime(); }
  bool server_takes_more() const;
  void enqueue(const kube::ObjectKey& vpa, State& state);
  Item begin_write(const kube::ObjectKey& vpa, bool is_retry);
  State& end_write(const Item& item);
  State& end_unwritten(const Item& item, Priority priority);

  Runtime* runtime_;
  std::size_t window_;
  std::unordered_map<kube::ObjectKey, State> states_;
  std::array<std::list<kube::ObjectKey>, priorities.size()> waiting_;
  std::array<std::size_t, priorities.size()> in_flight_{};
  /// By failures and then by age.
  std::set<std::tuple<std::int64_t, Uptime, kube::ObjectKey>> failed_;
  std::multiset<Uptime> failed_ages_;
  std::size_t retries_in_flight_ = 0;
  Pause server_pause_;
  Pause retry_pause_;
};

}  // namespace plumb::actors
