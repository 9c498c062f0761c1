#pragma once

#include <functional>

#include "kube/base/json.hpp"
#include "kube/client/request.hpp"

namespace plumb::sandbox {

/// Reads a watch, one event at a time. An `ERROR` event ends it.
class WatchEvents final : public kube::BodySink {
 public:
  explicit WatchEvents(std::function<void(const kube::Json&)> take) : take_(std::move(take)) {}

  Result<> consume(std::string_view chunk) override {
    const auto take = [this](const kube::Json& event) {
      if (event["type"].text() == "ERROR") event.reject("the watch has ended");
      take_(event);
    };
    unread_ += chunk;
    for (auto end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
      auto read = kube::read_json(std::string_view{unread_}.substr(0, end), take,
                                  kube::TooDeep::read_as_null);
      if (!read) return read;
      unread_.erase(0, end + 1);
    }
    return {};
  }

 private:
  std::function<void(const kube::Json&)> take_;
  std::string unread_;
};

}  // namespace plumb::sandbox
