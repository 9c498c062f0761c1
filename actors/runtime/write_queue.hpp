#pragma once

#include <array>
#include <list>
#include <optional>
#include <unordered_map>

#include "actors/runtime/runtime.hpp"
#include "kube/api/metadata.hpp"

namespace plumb::actors {

/// VPAs that have something to write, by priority and then by age. A VPA is in it once however
/// often it is pushed, so a slow server makes the queue merge instead of grow.
class WriteQueue {
 public:
  enum class Priority : std::uint8_t { urgent, normal, routine };

  static constexpr std::array priorities{Priority::urgent, Priority::normal, Priority::routine};

  struct Item {
    kube::ObjectKey vpa;
    Uptime since;
  };

  /// A VPA that is being written waits until `finish`.
  void push(const kube::ObjectKey& vpa, Priority priority, Uptime since);

  /// The oldest of that priority, which is being written from now on.
  std::optional<Item> start(Priority priority);

  /// Says whether the VPA has been pushed again meanwhile.
  bool finish(const kube::ObjectKey& vpa);

  bool has_waiting(Priority priority) const { return !waiting_[index(priority)].empty(); }
  std::size_t in_flight(Priority priority) const { return in_flight_[index(priority)]; }
  std::size_t in_flight() const { return in_flight_[0] + in_flight_[1] + in_flight_[2]; }
  bool empty() const { return states_.empty(); }

  /// Of those that wait with at least that priority.
  std::optional<Uptime> oldest(Priority least) const;

 private:
  struct State {
    std::optional<Priority> waits_as;
    std::optional<Priority> writes_as;
    Uptime since;
    /// Valid if it waits and is not being written.
    std::list<Item>::iterator place;
  };

  static std::size_t index(Priority priority) { return static_cast<std::size_t>(priority); }
  void enqueue(const kube::ObjectKey& vpa, State& state);

  std::unordered_map<kube::ObjectKey, State> states_;
  std::array<std::list<Item>, priorities.size()> waiting_;
  std::array<std::size_t, priorities.size()> in_flight_{};
};

/// How a writer treats a failing server: it pauses, and then one write at a time finds out whether
/// the server has recovered.
class WritePause {
 public:
  Uptime ends() const { return ends_; }
  std::size_t window(std::size_t usual) const { return backoff_.has_failed() ? 1 : usual; }

  void note_success() { backoff_.reset(); }
  /// Writes that fail together count once.
  void note_failure(Runtime& runtime, std::optional<Duration> retry_after) {
    const auto now = runtime.clock.uptime();
    if (now >= ends_) ends_ = now + backoff_.next(runtime, retry_after);
  }

 private:
  Backoff backoff_;
  Uptime ends_;
};

}  // namespace plumb::actors
