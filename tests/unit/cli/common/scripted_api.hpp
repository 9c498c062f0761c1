#pragma once

#include <map>

#include "cli/common/api.hpp"

namespace plumb::cli {

/// Answers from a table of paths with their queries, a few bytes at a time. Any other list is
/// empty.
class ScriptedTransport final : public kube::Transport {
 public:
  using Script = std::map<std::string, kube::Response>;

  explicit ScriptedTransport(Script script) : script_(std::move(script)) {}

  void send(kube::Request request, Completion done) override {
    const auto found = script_.find(request.path);
    auto response = found == script_.end()
                        ? kube::Response{.status = 200, .body = R"({"items":[]})"}
                        : found->second;
    if (request.sink && response.ok()) {
      const auto body = std::exchange(response.body, {});
      for (std::size_t at = 0; at < body.size(); at += 7) request.sink->consume(body.substr(at, 7));
    }
    done(std::move(response));
  }

  void check_fences() override {}

 private:
  Script script_;
};

inline Api scripted_api(ScriptedTransport::Script script) {
  return Api{std::make_unique<ScriptedTransport>(std::move(script))};
}

inline kube::Response refusal_by_rbac() {
  return {.status = 403, .body = R"({"message":"forbidden: User \"ann\" cannot list resource"})"};
}

}  // namespace plumb::cli
