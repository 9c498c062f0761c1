#include "kube/client/list_watch.hpp"
#include "kube/client/protobuf_splitter.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace plumb::fuzz {
namespace {

/// All that a user of `ListWatch` sees when `body` is a list's or a watch's reply.
std::string transcript(const kube::Kind& kind, bool is_watch, std::string_view body,
                       std::size_t chunk_size) {
  std::string changes;
  std::string unreadable;
  kube::ListWatch follower{{.kind = &kind}, [&](const kube::Batch& batch) {
                             for (const auto& [object, deleted] : batch.changes) {
                               const auto& meta = kube::metadata_of(object);
                               changes +=
                                   fmt::format("{} {} {}\n", meta.key, meta.version, deleted);
                             }
                             for (const auto& error : batch.unreadable) unreadable += error.message;
                           }};
  const auto answer = [&](std::string_view text) {
    const auto sink = follower.next_request(300s).sink;
    for (std::size_t at = 0; at < text.size(); at += chunk_size) {
      if (!sink->consume(text.substr(at, chunk_size))) {
        return follower.finish({.failure = kube::Failure::broken}, 1min);
      }
    }
    return follower.finish({.status = 200}, 1min);
  };
  if (is_watch) answer(R"({"metadata":{"resourceVersion":"1"}})");
  const auto progress = answer(body);
  require(!progress.listed || !progress.failure, "a failed list deletes nothing");
  return fmt::format("{}{} {} {} {}", changes, unreadable, progress.listed.has_value(),
                     progress.failure.has_value(), follower.next_request(300s).path);
}

}  // namespace

void try_input(std::string_view input) {
  const auto binary = fmt::format("{}{}", kube::ProtobufSplitter::magic, input);
  require(transcript(kube::kinds::pod, false, binary, input.size() % 7 + 1) ==
              transcript(kube::kinds::pod, false, binary, binary.size()),
          "chunk boundaries make no difference to protobuf");
  for (const auto* kind : {&kube::kinds::pod, &kube::kinds::vpa, &kube::kinds::job}) {
    for (const bool is_watch : {true, false}) {
      const auto whole = transcript(*kind, is_watch, input, input.size() + 64);
      require(transcript(*kind, is_watch, input, input.size() % 7 + 1) == whole,
              "chunk boundaries make no difference");
    }
  }
}

}  // namespace plumb::fuzz
