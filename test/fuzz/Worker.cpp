// The worker's handlers, called in process. A part such as "call Load" begins a
// call, and the next ones are its messages and its bytes, up to "end". A call
// that begins while another waits for a message runs in the meantime.
#include "test/fuzz/Input.h"
#include "test/fuzz/StandIns.h"

#include <semaphore>

namespace weft::fuzz {
namespace {

using namespace std::chrono_literals;
using google::protobuf::MessageLite;

constexpr std::string_view kCall = "call ", kEnd = "end";

struct Script {
  /// Runs the calls that come next. `isInStep` leaves out those that would wait
  /// for the step's variables, as they could on a thread of their own.
  void runCalls(bool isInStep);

  rpc::Handlers handlers;
  std::span<const std::string> rest;
  std::optional<Error> firstRefusal = std::nullopt;
};

class ScriptedStream final : public rpc::Stream {
public:
  ScriptedStream(Script &script, bool isInStep)
      : script(script), isInStep(isInStep) {}

  bool read(MessageLite &message) override {
    script.runCalls(isInStep);
    std::optional<std::string> part = take();
    if (part && !message.ParseFromString(*part))
      throw Error(ErrorCode::InvalidArgument, "a message does not parse");
    // A session waits for the outcome of a step before it ends the call.
    if (!part && message.GetTypeName() == "weft.wire.Event" && isInStep)
      std::ignore = outcome.try_acquire_for(20ms);
    return part.has_value();
  }

  void expect(MessageLite &message) override {
    if (!read(message))
      throw Error(ErrorCode::Unavailable, "the call has ended");
  }

  void readBytes(std::span<std::byte> bytes) override {
    std::string part = take().value_or("");
    if (part.size() < bytes.size())
      throw Error(ErrorCode::Unavailable, "the bytes have ended");
    std::ranges::copy(std::as_bytes(std::span(part)).first(bytes.size()),
                      bytes.begin());
  }

  void write(const MessageLite &message) override {
    if (message.GetTypeName() != "weft.wire.Event")
      return;
    const auto &event = static_cast<const wire::Event &>(message);
    if (event.has_failure())
      attempt([&] { throw distribute::toError(event.failure()); });
    if (event.has_done() || event.has_failure())
      outcome.release();
  }

  void writeBytes(std::span<const std::byte>) override {}
  void cancel() noexcept override {}

  /// Leaves what its handler has not read.
  void drain() {
    while (take())
      ;
  }

private:
  std::optional<std::string> take() {
    hasEnded |= script.rest.empty();
    if (hasEnded)
      return std::nullopt;
    const std::string &part = script.rest.front();
    script.rest = script.rest.subspan(1);
    hasEnded = part == kEnd;
    return hasEnded ? std::nullopt : std::optional(part);
  }

  Script &script;
  bool isInStep, hasEnded = false;
  std::counting_semaphore<> outcome{0};
};

void Script::runCalls(bool isInStep) {
  while (!rest.empty() && rest.front().starts_with(kCall)) {
    std::string name = rest.front().substr(kCall.size());
    rest = rest.subspan(1);
    ScriptedStream stream(*this, isInStep || name == "Run");
    auto handler = handlers.find("/weft.wire.Worker/" + name);
    bool mayWait = name == "Write" || name == "Read" || name == "Run";
    try {
      if (handler != handlers.end() && !(isInStep && mayWait))
        handler->second(stream);
    } catch (const Error &error) {
      require(error.code() != ErrorCode::Internal, error.what());
      firstRefusal = firstRefusal.value_or(error);
    }
    stream.drain();
  }
}

void serve(const Parts &parts) {
  // The addresses are never used.
  distribute::ClusterSpec cluster(
      {{"ps", {"localhost:1"}}, {"worker", {"localhost:2", "localhost:3"}}});
  distribute::Worker worker(cluster, {"ps", 0}, {.timeout = 1ms},
                            {.memoryLimit = 4 << 20}, standIns());
  Script script{worker.handlers(), parts};
  script.runCalls(/*isInStep=*/false);
  if (script.firstRefusal)
    throw Error(*script.firstRefusal);
}

} // namespace

Readers workerReaders() { return {{"worker", serve}}; }

} // namespace weft::fuzz
