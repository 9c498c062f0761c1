#include "tests/actors/model/collections.hpp"

#include <algorithm>

namespace plumb::model {

Collections::Filter::Filter(const Call& call) : collection(call.address) {
  const auto selector = call.parameter("fieldSelector");
  const auto value = selector.substr(selector.find('=') + 1);
  if (selector.starts_with("metadata.name=")) collection.name = value;
  if (selector.starts_with("reason=")) reason = value;
}

bool Collections::Filter::matches(const Stored& object) const {
  return collection.contains(object.address) &&
         (reason.empty() || object.document.value("reason", "") == reason);
}

Collections::Collections(Timeline& time, Store& store) : time_(time), store_(store) {
  store.listen([this](const Revision& revision) {
    for (const auto& watch : watches_) tell(watch, revision);
  });
  time.every(1min, [this] { send_bookmarks(); });
}

kube::Response Collections::list(const Call& call) {
  Remainder rest{store_.version()};
  if (const auto token = call.number("continue")) {
    const auto found = remainders_.find(token);
    if (found == remainders_.end() || found->second.version < store_.compacted_version()) {
      return refusal(410);
    }
    rest = found->second;
  } else {
    const Filter filter{call};
    rest.objects = store_.list(filter.collection);
    std::erase_if(rest.objects, [&](const StoredPtr& object) { return !filter.matches(*object); });
  }
  const auto limit = call.number("limit");
  std::vector<std::string_view> page;
  Remainder later{rest.version};
  for (const auto& object : rest.objects) {
    if (limit == 0 || page.size() < std::min(limit, largest_page)) {
      page.push_back(object->text);
    } else {
      later.objects.push_back(object);
    }
  }
  const auto token = later.objects.empty() ? "" : std::to_string(++last_token_);
  if (!token.empty()) remainders_.emplace(last_token_, std::move(later));
  return {.status = 200,
          .body = fmt::format(
              R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
              rest.version, token, fmt::join(page, ","))};
}

bool Collections::watch(const Call& call, const ConnectionPtr& connection) {
  const auto from = call.number("resourceVersion");
  if (from != 0 && from < store_.compacted_version()) {
    connection->stream(fmt::format("{{\"type\":\"ERROR\",\"object\":{}}}\n", refusal(410).body));
    connection->finish({.status = 200});
    return false;
  }
  const Watch watch{Filter{call}, connection,
                    time_.now() + std::chrono::seconds{call.number("timeoutSeconds")}};
  if (from == 0) {
    for (const auto& object : store_.list(call.address)) tell(watch, {nullptr, object});
  } else {
    for (const auto& revision : store_.revisions()) {
      if (revision.after->version > from) tell(watch, revision);
    }
  }
  watches_.push_back(watch);
  time_.at(watch.ends, [this] {
    std::erase_if(watches_, [this](const Watch& open) {
      if (open.ends <= time_.now()) open.connection->finish({.status = 200});
      return open.ends <= time_.now();
    });
  });
  return true;
}

void Collections::break_watches() {
  for (const auto& watch : std::exchange(watches_, {})) {
    watch.connection->finish({.failure = kube::Failure::broken, .body = "connection reset"});
  }
}

void Collections::tell(const Watch& watch, const Revision& revision) {
  if (!watch.filter.matches(*revision.after) || !watch.connection->is_open()) return;
  const auto* const change = revision.before ? "MODIFIED" : "ADDED";
  watch.connection->stream(fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n",
                                       revision.is_deletion ? "DELETED" : change,
                                       revision.after->text));
}

void Collections::send_bookmarks() {
  const auto bookmark = fmt::format(
      "{{\"type\":\"BOOKMARK\",\"object\":{{\"metadata\":{{\"resourceVersion\":\"{}\"}}}}}}\n",
      store_.version());
  for (const auto& watch : watches_) watch.connection->stream(bookmark);
}

}  // namespace plumb::model
