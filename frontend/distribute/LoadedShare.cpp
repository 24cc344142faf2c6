#include "frontend/distribute/LoadedShare.h"

#include "runtime/Executable.h"
#include "runtime/Fail.h"
#include "runtime/Memory.h"

namespace weft::distribute {
namespace {

/// Keeps what a part sends until `flush`, so that a slow receiver does not
/// prolong its hold on variables that other workers want.
class HeldSends : public Channel {
public:
  explicit HeldSends(Channel &channel) : channel(channel) {}

  void send(std::uint64_t tag, std::span<const std::byte> bytes) override {
    held.emplace_back(tag, std::vector(bytes.begin(), bytes.end()));
  }
  void receive(std::uint64_t tag, std::span<std::byte> bytes) override {
    channel.receive(tag, bytes);
  }
  void flush() {
    for (auto &[tag, bytes] : held)
      channel.send(tag, std::exchange(bytes, {}));
  }

private:
  Channel &channel;
  std::vector<std::pair<std::uint64_t, std::vector<std::byte>>> held;
};

/// Taken in the order of the variables' addresses, as a session's are.
class Locks {
public:
  explicit Locks(const std::map<detail::VariableState *, bool> &isWritten) {
    for (auto [variable, written] : isWritten)
      if (written)
        writing.push_back(variable->lockForWriting());
      else
        reading.push_back(variable->lockForReading());
  }

private:
  std::vector<std::shared_lock<std::shared_mutex>> reading;
  std::vector<std::unique_lock<std::shared_mutex>> writing;
};

} // namespace

LoadedShare::LoadedShare(const wire::Share &share, const std::string &task,
                         const FindDevice &findDevice, const Compile &compile,
                         MemoryBudget &budget)
    : budget(budget), asynchronous(share.asynchronous()) {
  for (const wire::Share::Part &given : share.parts()) {
    Device &device = findDevice(given.device());
    Part &part =
        parts.emplace_back(Part{&device, compile(given.graph(), device)});
    std::size_t codeBytes = part.executable.ByteSizeLong();
    code.push_back(budget.reserve(codeBytes, "a compiled graph"));
    needBytes(codeBytes);
    // A GPU has a budget of its own.
    if (part.executable.has_cpu())
      needBytes(part.executable.arena_bytes());
    addArguments(part, given);
    addTransfers(part, given, task);
    for (const proto::Value &result : part.executable.results())
      if (result.role() == proto::Value::DATA)
        needBytes(byteSize(results.emplace_back(typeOf(result))));
  }
}

void LoadedShare::needBytes(std::uint64_t bytes) {
  bytesOfRun += std::min(bytes, UINT64_MAX - bytesOfRun);
}

void LoadedShare::addArguments(Part &part, const wire::Share::Part &given) {
  checkArgumentCount(part.executable.arguments_size(), given.arguments_size());
  for (int i = 0; i < given.arguments_size(); ++i) {
    const proto::Value &argument = part.executable.arguments(i);
    std::uint32_t number = given.arguments(i);
    if (argument.role() == proto::Value::DATA) {
      part.inputs.push_back(number);
      if (inputs.emplace(number, typeOf(argument)).second)
        needBytes(byteSize(typeOf(argument)));
    } else {
      part.variables.push_back(number);
      part.isWritten.push_back(argument.role() ==
                               proto::Value::WRITTEN_VARIABLE);
      variables.emplace(number, typeOf(argument));
    }
  }
}

void LoadedShare::addTransfers(Part &part, const wire::Share::Part &given,
                               const std::string &task) {
  for (const wire::Share::Route &route : given.routes())
    if (route.task() != task)
      destinations[route.tag()] = route.task();
  for (const proto::Command &command : part.executable.commands()) {
    if (command.has_send() && asynchronous)
      needBytes(command.send().bytes());
    if (!command.has_receive())
      continue;
    const proto::Transfer &transfer = command.receive();
    if (!receives.emplace(transfer.tag(), transfer.bytes()).second)
      fail(ErrorCode::InvalidArgument, "the tag {} is received twice",
           transfer.tag());
    part.receives.push_back(transfer.tag());
    // It may come early.
    needBytes(transfer.bytes());
  }
}

LoadedShare::Instance::Instance(const LoadedShare &share)
    : memory(share.budget.reserve(share.bytesOfRun, "a step")) {
  for (const Part &part : share.parts)
    executables.push_back(part.device->load(part.executable));
}

std::vector<Array> LoadedShare::runPart(const Part &part,
                                        const LoadedExecutable &executable,
                                        const Arguments &arguments,
                                        Mailbox &mailbox,
                                        const Crew &crew) const {
  std::vector<Array> arrays;
  for (std::uint32_t number : part.inputs)
    arrays.push_back(arguments.inputs.at(number));
  std::vector<Storage *> contents;
  std::map<detail::VariableState *, bool> isWritten;
  for (std::size_t i = 0; i < part.variables.size(); ++i) {
    detail::VariableState &variable =
        *arguments.variables.at(part.variables[i]);
    contents.push_back(&variable.contents);
    if (!isWritten.emplace(&variable, part.isWritten[i]).second)
      fail(ErrorCode::InvalidArgument, "a part is given one variable twice");
  }

  auto runThrough = [&](Channel &channel) {
    Locks locks(isWritten);
    if (crew.stopped().stop_requested())
      fail(ErrorCode::Unavailable, "the step was given up");
    return executable.run(arrays, contents, {.channel = &channel});
  };
  if (!asynchronous)
    return runThrough(mailbox);
  for (std::uint64_t tag : part.receives)
    mailbox.await(tag);
  HeldSends sends(mailbox);
  std::vector<Array> made = runThrough(sends);
  sends.flush();
  return made;
}

std::vector<Array> LoadedShare::run(Room &room, const Arguments &arguments,
                                    Mailbox &mailbox, Crew &crew) const {
  std::map<const Device *, std::vector<std::size_t>> byDevice;
  for (std::size_t i = 0; i < parts.size(); ++i)
    byDevice[parts[i].device].push_back(i);

  std::vector<std::vector<Array>> made(parts.size());
  std::vector<Crew::Job> jobs;
  for (const auto &[device, numbers] : byDevice)
    jobs.emplace_back([&] {
      for (std::size_t i : numbers)
        made[i] =
            runPart(parts[i], *room->executables[i], arguments, mailbox, crew);
    });
  crew.run(jobs);

  std::vector<Array> all;
  for (const std::vector<Array> &some : made)
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

} // namespace weft::distribute
