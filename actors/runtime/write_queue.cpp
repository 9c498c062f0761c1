#include "actors/runtime/write_queue.hpp"

namespace plumb::actors {
namespace {

/// A 500 or a timeout may be about one object, such as one that is too large for etcd.
bool concerns_every_write(const kube::Response& failure) {
  return failure.failure == kube::Failure::unsent || failure.retry_after || failure.status == 401 ||
         failure.status == 429 || failure.status == 503;
}

}  // namespace

void WriteQueue::Pause::extend(Runtime& runtime, const kube::Response& failure) {
  const auto now = runtime.clock.uptime();
  if (now >= ends) ends = now + backoff.next(runtime, failure.retry_after);
}

/// After a failure, one write at a time finds out whether the server has recovered.
bool WriteQueue::server_takes_more() const {
  return uptime() >= server_pause_.ends &&
         (!server_pause_.backoff.has_failed() || in_flight() + retries_in_flight_ == 0);
}

void WriteQueue::enqueue(const kube::ObjectKey& vpa, State& state) {
  auto& queue = waiting_[index(*state.waits_as)];
  state.stage = Stage::waiting;
  state.place = queue.insert(queue.end(), vpa);
}

void WriteQueue::push(const kube::ObjectKey& vpa, Priority priority, Uptime since) {
  auto& state = states_[vpa];
  if (!state.waits_as) {
    state.since = since;
  } else if (*state.waits_as <= priority) {
    return;
  } else if (state.stage == Stage::waiting) {
    waiting_[index(*state.waits_as)].erase(state.place);
  }
  state.waits_as = priority;
  if (state.stage == Stage::waiting) enqueue(vpa, state);
}

bool WriteQueue::may_start(Priority priority) const {
  if (waiting_[index(priority)].empty()) return false;
  if (priority == Priority::urgent) return in_flight_[index(priority)] < window_;
  return server_takes_more() && in_flight_[index(priority)] < window_;
}

WriteQueue::Item WriteQueue::begin_write(const kube::ObjectKey& vpa, bool is_retry) {
  auto& state = states_.at(vpa);
  state.stage = Stage::writing;
  const auto priority = std::exchange(state.waits_as, std::nullopt).value();
  ++(is_retry ? retries_in_flight_ : in_flight_[index(priority)]);
  return {vpa, state.since, priority, state.failures, is_retry};
}

WriteQueue::Item WriteQueue::start(Priority priority) {
  auto& queue = waiting_[index(priority)];
  auto item = begin_write(queue.front(), false);
  queue.pop_front();
  return item;
}

std::optional<WriteQueue::Item> WriteQueue::start_retry() {
  if (failed_.empty() || retries_in_flight_ >= window_ || !server_takes_more() ||
      uptime() < retry_pause_.ends) {
    return std::nullopt;
  }
  // Counted from the start, so that a retry which hangs holds up no other.
  if (retry_pause_.backoff.has_failed()) retry_pause_.extend(*runtime_, {});
  const auto [failures, since, vpa] = failed_.extract(failed_.begin()).value();
  failed_ages_.erase(failed_ages_.find(since));
  return begin_write(vpa, true);
}

Uptime WriteQueue::resumes_at() const {
  auto first = Uptime::max();
  if (!failed_.empty() && uptime() < retry_pause_.ends) first = retry_pause_.ends;
  if (!empty() && uptime() < server_pause_.ends) first = std::min(first, server_pause_.ends);
  return first;
}

WriteQueue::State& WriteQueue::end_write(const Item& item) {
  --(item.is_retry ? retries_in_flight_ : in_flight_[index(item.priority)]);
  return states_.at(item.vpa);
}

bool WriteQueue::finish(const Item& item) {
  auto& state = end_write(item);
  if (!state.waits_as) {
    states_.erase(item.vpa);
    return false;
  }
  state.failures = 0;
  enqueue(item.vpa, state);
  return true;
}

WriteQueue::State& WriteQueue::end_unwritten(const Item& item, Priority priority) {
  auto& state = end_write(item);
  state.waits_as = std::min(state.waits_as.value_or(priority), priority);
  state.since = item.since;
  ++state.failures;
  return state;
}

void WriteQueue::repeat_at_once(const Item& item) {
  enqueue(item.vpa, end_unwritten(item, item.priority));
}

void WriteQueue::retry_later(const Item& item, const kube::Response& failure) {
  auto& state = end_unwritten(item, std::min(item.priority, Priority::normal));
  state.stage = Stage::failed;
  failed_.emplace(state.failures, state.since, item.vpa);
  failed_ages_.insert(state.since);
  retry_pause_.extend(*runtime_, failure);
  if (concerns_every_write(failure)) server_pause_.extend(*runtime_, failure);
}

void WriteQueue::note_success(const Item& item) {
  server_pause_.backoff.reset();
  if (item.is_retry) retry_pause_ = {};
}

std::optional<Uptime> WriteQueue::oldest(Priority least) const {
  std::optional<Uptime> oldest;
  if (!failed_ages_.empty()) oldest = *failed_ages_.begin();
  for (const auto priority : priorities) {
    const auto& queue = waiting_[index(priority)];
    if (priority > least || queue.empty()) continue;
    const auto since = states_.at(queue.front()).since;
    oldest = std::min(oldest.value_or(since), since);
  }
  return oldest;
}

}  // namespace plumb::actors
