#include "kube/client/list_watch.hpp"

#include "kube/api/pod_protobuf.hpp"
#include "kube/base/json.hpp"
#include "kube/base/url.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/protobuf_splitter.hpp"

namespace plumb::kube {
namespace {

constexpr int page_size = 500;
constexpr int gone = 410;

bool needs_new_list(const Response& response) {
  if (response.status == gone) return true;
  return response.status == 504 && (status_of(response).cause("ResourceVersionTooLarge") ||
                                    response.body.find("Too large") != std::string::npos);
}

}  // namespace

/// Decodes one reply. What it gathers is read only after the response has come.
class ListWatch::Reader final : public BodySink {
 public:
  Reader(const Kind& kind, bool is_watch, OnBatch on_batch)
      : kind_(kind),
        on_batch_(std::move(on_batch)),
        splitter_(is_watch ? JsonSplitter::for_stream(std::bind_front(&Reader::on_event, this))
                           : JsonSplitter::for_array("items", 1,
                                                     std::bind_front(&Reader::on_item, this))) {}

  Result<> consume(std::string_view chunk) override {
    if (std::exchange(may_be_protobuf, false) && chunk.starts_with(ProtobufSplitter::magic[0])) {
      pods_.emplace([this](std::string_view pod) {
        return pod_as_json(pod).and_then(std::bind_front(&Reader::on_item, this));
      });
    }
    auto outcome = pods_ ? pods_->feed(chunk) : splitter_.feed(chunk);
    if (!outcome) is_malformed = true;
    if (!batch_.changes.empty() || !batch_.unreadable.empty()) on_batch_(std::exchange(batch_, {}));
    return outcome;
  }

  std::string envelope() const {
    return pods_ ? empty_list_as_json(pods_->metadata()).value_or("{}") : splitter_.envelope();
  }

  bool may_be_protobuf = false;
  std::vector<ObjectKey> keys;
  ResourceVersion last_version;
  /// A failure that the server reported inside a watch.
  std::optional<Response> error;
  bool is_malformed = false;

 private:
  Result<> on_item(std::string_view text) {
    const auto read = read_json(
        text,
        [this](const Json& object) {
          keys.push_back(key_of(object));
          take(object, false);
        },
        TooDeep::read_as_null);
    if (!read) batch_.unreadable.push_back(read.error());
    return {};
  }

  Result<> on_event(std::string_view text) {
    return read_json(
        text,
        [this](const Json& event) {
          const auto type = event["type"].text();
          const auto object = event["object"];
          if (type == "ERROR") {
            error = {.status = static_cast<int>(object["code"].integer().value_or(500)),
                     .body = object.dump()};
            if (const auto wait = object["details"]["retryAfterSeconds"].seconds()) {
              error->retry_after = *wait;
            }
            return;
          }
          if (type == "ADDED" || type == "MODIFIED" || type == "DELETED") {
            take(object, type == "DELETED");
          } else if (type != "BOOKMARK") {
            event.reject(fmt::format("a watch event has the unknown type {:?}", type));
          }
          last_version = object["metadata"]["resourceVersion"].text();
        },
        TooDeep::read_as_null);
  }

  static ObjectKey key_of(const Json& object) {
    return {object["metadata"]["namespace"].name(), object["metadata"]["name"].name()};
  }

  void take(const Json& object, bool deleted) {
    try {
      batch_.changes.push_back({decode_object(kind_, object), deleted});
    } catch (const DecodeError& fault) {
      // An earlier version may have been readable, and must not be acted on any more.
      const auto key = key_of(object);
      batch_.changes.push_back({placeholder(kind_, key), true});
      batch_.unreadable.push_back({fmt::format("{} {}: {}", kind_.name, key, fault.what())});
    }
  }

  const Kind& kind_;
  OnBatch on_batch_;
  JsonSplitter splitter_;
  std::optional<ProtobufSplitter> pods_;
  Batch batch_;
};

ListWatch::ListWatch(Source source, OnBatch on_batch)
    : source_(std::move(source)), on_batch_(std::move(on_batch)) {}

Request ListWatch::next_request(std::chrono::seconds watch_for) {
  reader_ = std::make_shared<Reader>(*source_.kind, is_watching(), on_batch_);
  Request request{.path = source_.kind->path(source_.ns), .sink = reader_};
  const auto add = std::bind_front(add_query_parameter, std::ref(request.path));
  add("fieldSelector", source_.field_selector);
  if (is_watching()) {
    add("watch", "true");
    // A watch that never resumes needs no bookmarks. From version 0 they would ask etcd for more
    // than an old one can do.
    if (!source_.watch_only) add("allowWatchBookmarks", "true");
    // With no version at all, a server whose etcd sends no progress reports ends the watch at once.
    add("resourceVersion", source_.watch_only ? "0" : resume_from_);
    add("timeoutSeconds", std::to_string(watch_for.count()));
    request.lane = Lane::watch;
    request.timeout = watch_for + 10s;
  } else {
    // If the continue token keeps expiring, the list never completes. So the third try is unpaged.
    if (expired_lists_ < 2) add("limit", std::to_string(page_size));
    add("continue", next_page_);
    if (!has_tried_cached_list_) add("resourceVersion", "0");
    if (!has_tried_cached_list_ && source_.kind == &kinds::pod) {
      request.accept = media::protobuf_or_json;
      reader_->may_be_protobuf = true;
    }
    request.lane = Lane::urgent;
    request.timeout = 70s;
  }
  return request;
}

ListWatch::Progress ListWatch::finish(const Response& response, Duration took) {
  return is_watching() ? finish_watch(response, took) : finish_page(response);
}

ListWatch::Progress ListWatch::finish_page(const Response& response) {
  const bool has_binary_error =
      !has_tried_cached_list_ && response.body.starts_with(ProtobufSplitter::magic);
  if (response.failure != Failure::unsent) has_tried_cached_list_ = true;
  if (has_binary_error) {
    // The next list uses JSON, so its error will be readable.
    if (!response.is_transient()) return {};
    return {.failure = Response{.status = response.status, .retry_after = response.retry_after}};
  }
  if (!response.ok()) {
    if (!next_page_.empty() && (response.status == gone || response.status == 400)) {
      ++expired_lists_;
      next_page_.clear();
      listed_.clear();
    }
    return {.failure = response};
  }
  ResourceVersion version;
  const auto read = read_json(reader_->envelope(), [&](const Json& list) {
    version = list["metadata"]["resourceVersion"].text();
    if (version.empty()) list.reject("it has no resourceVersion");
    next_page_ = list["metadata"]["continue"].text();
  });
  if (!read) {
    return {.failure = Response{.failure = Failure::broken,
                                .body = "the list is incomplete: " + read.error().message}};
  }
  std::ranges::move(reader_->keys, std::back_inserter(listed_));
  if (!next_page_.empty()) return {};
  resume_from_ = version;
  expired_lists_ = 0;
  return {.listed = std::exchange(listed_, {})};
}

ListWatch::Progress ListWatch::finish_watch(const Response& response, Duration took) {
  const bool made_progress = !reader_->last_version.empty();
  if (made_progress && !source_.watch_only) resume_from_ = reader_->last_version;

  const auto& ending = reader_->error ? *reader_->error : response;
  // An error event may be about one version of one object. Resuming the watch would repeat it.
  constexpr int too_many_requests = 429;
  const bool cannot_resume = reader_->error && ending.status != too_many_requests;
  if (reader_->is_malformed || cannot_resume || needs_new_list(ending)) {
    resume_from_.clear();
  } else if (ending.ok() && took >= 1s) {
    return {};
  } else if (ending.ok()) {
    return {.failure = Response{.failure = Failure::broken, .body = "the watch ended at once"}};
  }
  return {.failure = ending};
}

}  // namespace plumb::kube
