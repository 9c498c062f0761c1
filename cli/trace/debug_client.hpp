#pragma once

#include "cli/common/api.hpp"
#include "messages/spans/wire.hpp"

namespace plumb::cli {

/// A replica's debug listener. Each call waits for its answer.
class DebugClient {
 public:
  /// Takes `HOST:PORT`, or `:PORT` for localhost. It does not connect yet.
  static Result<DebugClient> at(std::string_view address);

  Result<tracing::TracingState> switch_on(const tracing::Target& target, Duration lasting);
  Result<tracing::SpanPage> spans(const tracing::Target& target, std::uint64_t first);
  Result<std::vector<tracing::ActorRow>> actors(const tracing::Target& preferred);

 private:
  DebugClient(Api api, std::string address) : api_(std::move(api)), address_(std::move(address)) {}

  template <class Answer>
  Result<Answer> ask(kube::Method method, std::string path,
                     Result<Answer> (*parse)(std::string_view));

  Api api_;
  std::string address_;
};

}  // namespace plumb::cli
