#include "frontend/distribute/Homes.h"

#include "runtime/Advice.h"
#include "runtime/Fail.h"
#include "runtime/Memory.h"

namespace weft::distribute {

using detail::Access;
using detail::VariableState;

namespace {

class RemoteMirror : public Storage::Mirror {
public:
  RemoteMirror(std::shared_ptr<Connection> home, const VariableState &variable,
               bool isShared)
      : task(std::move(home)) {
    request.set_session(task->session);
    request.set_name(variable.name);
    *request.mutable_type() = toMessage(variable.contents.type());
    if (isShared)
      request.mutable_variable()->set_identity(variable.identity);
    else
      request.mutable_variable()->set_number(newNumber());
  }

  ~RemoteMirror() override {
    if (name().has_identity())
      return;
    wire::ReleaseRequest release;
    release.set_variable(name().number());
    task->release(release);
  }

  const wire::VariableName &name() const { return request.variable(); }

  void upload(std::span<const std::byte> from) override {
    std::unique_ptr<rpc::Call> call = task->call(kWrite, request);
    call->writeBytes(from);
    call->finish();
  }

  void download(std::span<std::byte> to) const override {
    within(fmt::format("cannot read the variable \"{}\"", request.name()), [&] {
      std::unique_ptr<rpc::Call> call = task->call(kRead, request);
      call->readBytes(to);
      call->finish();
    });
  }

private:
  const std::shared_ptr<Connection> task;
  wire::VariableRequest request;
};

} // namespace

Homes::~Homes() {
  for (const auto &[key, home] : homes)
    if (std::shared_ptr<VariableState> variable = home.variable.lock())
      try {
        auto lock = variable->lockForWriting();
        variable->contents.leave(taskOf(home.device)->place);
      } catch (const Error &) {
        // Its task is lost, as whoever reads it will be told.
      }
  Connection::close(tasks);
}

std::shared_ptr<Connection> Homes::taskOf(const std::string &device) const {
  for (const std::shared_ptr<Connection> &task : tasks)
    if (std::ranges::count(task->devices, device))
      return task;
  return nullptr;
}

std::string Homes::deviceOf(const Variable &variable) const {
  std::scoped_lock lock(mutex);
  auto home = homes.find(&Access::state(variable));
  // An earlier variable may have had this address.
  return home == homes.end() || home->second.variable.expired()
             ? ""
             : home->second.device;
}

std::int64_t Homes::bytesOn(const std::string &device) const {
  std::scoped_lock lock(mutex);
  std::int64_t bytes = 0;
  for (const auto &[key, home] : homes)
    if (home.device == device && !home.variable.expired())
      bytes += home.bytes;
  return bytes;
}

void Homes::settle(const Variable &variable, const std::string &device) {
  if (!taskOf(device) || !deviceOf(variable).empty())
    return;
  VariableState &state = Access::state(variable);
  bool isShared = role != Role::Alone && !state.identity.empty();
  Home home{Access::shared(variable), isShared ? share(state, device) : device,
            static_cast<std::int64_t>(byteSize(variable.type()))};
  std::scoped_lock lock(mutex);
  std::erase_if(
      homes, [](const auto &each) { return each.second.variable.expired(); });
  homes[&state] = std::move(home);
}

std::string Homes::share(VariableState &variable, std::string device) {
  if (identities.contains(variable.identity))
    fail(ErrorCode::InvalidArgument,
         "two threads have made variables called \"{}\", so the workers cannot "
         "tell which is which; give them different names",
         variable.name);
  if (role == Role::Follower)
    device = followChief(variable);
  std::shared_ptr<Connection> task = taskOf(device);
  auto mirror =
      std::make_unique<RemoteMirror>(task, variable, /*isShared=*/true);

  auto lock = variable.lockForWriting();
  if (role == Role::Chief) {
    mirror->upload(variable.contents.onHost(Storage::Use::Read).bytes());
    wire::Home home;
    home.set_session(task->session);
    home.set_identity(variable.identity);
    *home.mutable_type() = toMessage(variable.contents.type());
    home.set_device(device);
    tasks.front()->call(kPublish, home)->finish();
  }
  variable.contents.share(task->place, std::move(mirror));
  identities.insert(variable.identity);
  return device;
}

std::string Homes::followChief(const VariableState &variable) const {
  wire::Home home;
  home.set_session(tasks.front()->session);
  home.set_identity(variable.identity);
  within(fmt::format("the variable \"{}\" must start from the chief's contents",
                     variable.name),
         [&] { tasks.front()->call(kLocate, home)->expect(home); });
  if (ArrayType type = toArrayType(home.type());
      type != variable.contents.type())
    fail(ErrorCode::InvalidArgument,
         "the variable \"{}\" is {} here, but {} on the chief; all workers "
         "must make the same variables, and namesakes in the same order",
         variable.name, variable.contents.type().str(), type.str());
  if (!taskOf(home.device()))
    fail(ErrorCode::NotFound,
         "the chief has put the variable \"{}\" on {}, which this worker's "
         "cluster lacks",
         variable.name, home.device());
  return home.device();
}

const wire::VariableName &
Homes::bring(const Variable &variable, Storage::Use use,
             const std::shared_ptr<Connection> &task) {
  VariableState &state = Access::state(variable);
  Storage::Mirror &mirror = state.contents.at(task->place, use, [&] {
    return std::make_unique<RemoteMirror>(task, state, /*isShared=*/false);
  });
  return static_cast<RemoteMirror &>(mirror).name();
}

} // namespace weft::distribute
