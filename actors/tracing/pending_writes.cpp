#include "actors/tracing/pending_writes.hpp"

#include "kube/base/scanner.hpp"

namespace plumb::tracing {
namespace {

/// Up to the end of `/namespaces/NAMESPACE/PLURAL/NAME`. Empty if the path names no such object.
std::string_view object_path_in(std::string_view path) {
  const auto start = path.find("/namespaces/");
  if (start == std::string_view::npos) return {};
  const auto steps = kube::split(path.substr(start + 1), "/");
  if (steps.size() < 4) return {};
  return {path.begin(), steps[3].end()};
}

}  // namespace

void PendingWrites::expect(std::string_view path, Cause write, Uptime now) {
  const auto object = object_path_in(path);
  if (object.empty()) return;
  const std::scoped_lock lock{mutex_};
  drop_overdue(now);
  awaited_.push_back({stable_hash(object), std::move(write), now + awaited_for});
}

void PendingWrites::withdraw(std::string_view path) {
  const std::scoped_lock lock{mutex_};
  const auto latest = std::ranges::find(awaited_.rbegin(), awaited_.rend(),
                                        stable_hash(object_path_in(path)), &Awaited::path_hash);
  if (latest != awaited_.rend()) awaited_.erase(std::next(latest).base());
}

Cause PendingWrites::take(std::string_view path, Uptime now) {
  const std::scoped_lock lock{mutex_};
  drop_overdue(now);
  const auto found = std::ranges::find(awaited_, stable_hash(path), &Awaited::path_hash);
  if (found == awaited_.end()) return {};
  auto write = std::move(found->write);
  awaited_.erase(found);
  return write;
}

void PendingWrites::drop_overdue(Uptime now) {
  while (!awaited_.empty() && awaited_.front().until <= now) awaited_.pop_front();
}

}  // namespace plumb::tracing
