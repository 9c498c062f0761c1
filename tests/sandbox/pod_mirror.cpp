#include "tests/sandbox/pod_mirror.hpp"

#include "tests/sandbox/watch_events.hpp"

namespace plumb::sandbox {

PodMirror::PodMirror(const Client& client)
    : watcher_([this, &client](const std::stop_token& stop) { follow(client, stop); }) {}

void PodMirror::follow(const Client& client, const std::stop_token& stop) {
  const auto fence = std::make_shared<kube::Fence>();
  const std::stop_callback end_watch{stop, [&] {
                                       fence->close();
                                       client.transport().check_fences();
                                     }};
  while (!stop.stop_requested()) {
    // Without a version, the server waits for its cache to catch up with etcd, and etcd 3.4 cannot
    // tell it that it has.
    client.send(
        {.path = kube::kinds::pod.path() + "?watch=1&resourceVersion=0&timeoutSeconds=86400",
         .lane = kube::Lane::watch,
         .timeout = 25h,
         .fence = fence,
         .sink = std::make_shared<WatchEvents>(std::bind_front(&PodMirror::take_event, this))});
    std::this_thread::sleep_for(200ms);
    const std::scoped_lock lock{mutex_};
    pods_.clear();
  }
}

void PodMirror::take_event(const kube::Json& event) {
  const auto type = event["type"].text();
  const auto pod = std::make_shared<const Pod>(decode_sandbox_pod(event["object"]));
  {
    const std::scoped_lock lock{mutex_};
    const auto before = std::exchange(pods_[pod->meta.key], pod);
    if (type == "DELETED") pods_.erase(pod->meta.key);
    if (!pod->complaint.empty() && (!before || before->complaint != pod->complaint)) {
      fmt::print(stderr, "pod {}: {}\n", pod->meta.key, pod->complaint);
    }
  }
  const std::scoped_lock lock{observing_};
  for (const auto& observer : observers_) observer(pod->meta.key);
}

PodPtr PodMirror::find(const kube::ObjectKey& key) const {
  const std::scoped_lock lock{mutex_};
  const auto found = pods_.find(key);
  return found == pods_.end() ? nullptr : found->second;
}

Pods PodMirror::in(const Name& ns) const {
  const std::scoped_lock lock{mutex_};
  Pods found;
  for (auto at = pods_.lower_bound({.ns = ns}); at != pods_.end(); ++at) {
    if (!ns.empty() && at->first.ns != ns) break;
    found.push_back(at->second);
  }
  return found;
}

PodMirror::Subscription PodMirror::subscribe(Observer observer) {
  const std::scoped_lock lock{observing_};
  const auto entry = observers_.insert(observers_.end(), std::move(observer));
  return {nullptr, [this, entry](void*) {
            const std::scoped_lock unsubscribing{observing_};
            observers_.erase(entry);
          }};
}

}  // namespace plumb::sandbox
