#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string_view>

#include <caf/policy/unprofiled.hpp>
#include <caf/scheduler/coordinator.hpp>

#include "messages/caf.hpp"

namespace plumb::actors {

/// Which actor runs next, and on which thread. CAF's work stealing polls, which costs an idle
/// process a dozen millicores. Its work sharing would queue the elector behind every VPA's actor,
/// and wake another thread for each message.
class SchedulingPolicy : public caf::policy::unprofiled {
 public:
  class RunQueue {
   public:
    explicit RunQueue(caf::scheduler::abstract_coordinator*) {}

    /// For a worker, which will look at the queue itself when its handler returns.
    void push(caf::resumable* job) {
      auto& queue = is_of_one_vpa(job) ? per_vpa_ : shared_;
      const std::scoped_lock lock{mutex_};
      queue.push_back(job);
    }

    void push_and_wake(caf::resumable* job) {
      push(job);
      has_work_.notify_one();
    }

    caf::resumable* pop() {
      std::unique_lock lock{mutex_};
      has_work_.wait(lock, [this] { return !shared_.empty() || !per_vpa_.empty(); });
      // Per-VPA actors get at least every fourth turn, however busy the shared actors are.
      const bool runs_per_vpa = shared_.empty() || (!per_vpa_.empty() && ++turn_ % 4 == 0);
      auto& queue = runs_per_vpa ? per_vpa_ : shared_;
      auto* const job = queue.front();
      queue.pop_front();
      return job;
    }

    bool empty() {
      const std::scoped_lock lock{mutex_};
      return shared_.empty() && per_vpa_.empty();
    }

   private:
    static bool is_of_one_vpa(caf::resumable* job) {
      return job->subtype() == caf::resumable::scheduled_actor &&
             std::string_view{static_cast<caf::scheduled_actor*>(job)->name()}.starts_with("vpa_");
    }

    std::mutex mutex_;
    std::condition_variable has_work_;
    std::deque<caf::resumable*> shared_;
    std::deque<caf::resumable*> per_vpa_;
    unsigned turn_ = 0;
  };

  struct NoState {
    explicit NoState(caf::scheduler::abstract_coordinator*) {}
  };

  // The rest is what CAF asks of a policy.
  using coordinator_data = RunQueue;
  using worker_data = NoState;

  void central_enqueue(auto* pool, caf::resumable* job) { d(pool).push_and_wake(job); }
  void external_enqueue(auto* worker, caf::resumable* job) { queue_of(worker).push_and_wake(job); }
  void internal_enqueue(auto* worker, caf::resumable* job) { queue_of(worker).push(job); }
  void resume_job_later(auto* worker, caf::resumable* job) { queue_of(worker).push(job); }
  caf::resumable* dequeue(auto* worker) { return queue_of(worker).pop(); }

  void foreach_resumable(auto*, auto) {}
  void foreach_central_resumable(auto* pool, auto visit) {
    while (!d(pool).empty()) visit(d(pool).pop());
  }

 private:
  static RunQueue& queue_of(auto* worker) { return d(worker->parent()); }
};

}  // namespace plumb::actors
