#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "kube/client/fence.hpp"

namespace plumb::kube {

enum class Method : std::uint8_t { get, post, put, patch, remove };

constexpr std::string_view name_of(Method method) {
  constexpr std::array<std::string_view, 5> names{"GET", "POST", "PUT", "PATCH", "DELETE"};
  return names[static_cast<std::size_t>(method)];
}

/// A request's priority. An earlier lane always goes first.
enum class Lane : std::uint8_t {
  /// Has a connection of its own, and is outside the rate limit.
  lease,
  /// Long-lived, so outside the rate limit too.
  watch,
  urgent,
  normal,
  background,
};

namespace media {
inline constexpr std::string_view json = "application/json";
inline constexpr std::string_view protobuf_or_json =
    "application/vnd.kubernetes.protobuf,application/json";
inline constexpr std::string_view json_patch = "application/json-patch+json";
inline constexpr std::string_view merge_patch = "application/merge-patch+json";
inline constexpr std::string_view strategic_patch = "application/strategic-merge-patch+json";
inline constexpr std::string_view form = "application/x-www-form-urlencoded";
}  // namespace media

/// Takes a successful reply's body as it arrives, on the transport's thread.
class BodySink {
 public:
  virtual ~BodySink() = default;

  /// An error ends the request as `Failure::broken`, with that message.
  virtual Result<> consume(std::string_view chunk) = 0;
};

struct Request {
  Method method = Method::get;
  /// With its query, already escaped.
  std::string path;
  std::string body;
  /// Both must point to static strings.
  std::string_view content_type = media::json;
  std::string_view accept = media::json;
  Lane lane = Lane::normal;
  /// For the whole exchange, from when the transport takes it.
  Duration timeout = 30s;
  /// If set, the request starts only while the fence is open, and is aborted when it closes.
  FencePtr fence;
  /// If set, a 2xx body goes here instead of into the response.
  std::shared_ptr<BodySink> sink;
};

/// Why there is no complete reply. Unless it is `unsent`, the server may have processed the
/// request.
enum class Failure : std::uint8_t { none, unsent, timed_out, broken, fenced };

struct Response {
  Failure failure = Failure::none;
  /// The HTTP status; 0 after a failure.
  int status = 0;
  /// After a failure, one line on its cause.
  std::string body;
  std::optional<Duration> retry_after;

  bool ok() const { return status >= 200 && status < 300; }
  bool is_not_found() const { return status == 404; }
  bool is_conflict() const { return status == 409; }
  bool is_forbidden() const { return status == 403 && !is_not_checked_yet(); }
  /// A 403 from an admission plugin that was not ready to check the request.
  bool is_not_checked_yet() const;

  /// Whether the same request might succeed a moment later.
  bool is_transient() const {
    return failure != Failure::none || status == 401 || status == 408 || status == 429 ||
           status >= 500 || is_not_checked_yet();
  }
};

}  // namespace plumb::kube
