#include "frontend/distribute/Placer.h"

#include "frontend/distribute/Plan.h"
#include "runtime/Fail.h"

namespace weft::distribute {

struct Placer::Placement {
  /// If the whole graph is for one device of this process, it runs there as any
  /// other graph does, and there is no plan.
  LocalSession *whole = nullptr;
  std::unique_ptr<const Plan> plan;
  /// For each variable. Empty for one that no part needs.
  std::vector<std::string> devices;
};

static bool isOfServer(const std::string &device) {
  return device.starts_with("/job:ps/");
}

static std::vector<std::string> variablesOf(const std::vector<Part> &parts,
                                            const LoweredGraph &graph,
                                            int inputCount) {
  std::vector<std::string> devices(graph.state.size());
  for (const Part &part : parts)
    for (int argument : part.arguments)
      if (argument >= inputCount)
        devices[argument - inputCount] = part.device;
  return devices;
}

Placer::Placer(std::optional<Here> process, std::shared_ptr<Homes> ofTasks)
    : here(std::move(process)),
      homes(ofTasks ? std::move(ofTasks)
                    : std::make_shared<Homes>(Connection::All(),
                                              Homes::Role::Alone)) {
  if (here)
    localDevices = devicesOf(here->task, here->options.device);
  for (const TaskDevice &device : localDevices)
    devices.push_back(device.name);
  for (const std::shared_ptr<Connection> &task : homes->tasks)
    llvm::append_range(devices, task->devices);
}

Placer::~Placer() = default;

LocalSession &Placer::sessionOn(const std::string &device) {
  if (device == localDevices.front().name)
    return here->own;
  std::scoped_lock lock(mutex);
  std::unique_ptr<LocalSession> &session = others[device];
  if (!session) {
    SessionOptions options = here->options;
    options.device =
        std::ranges::find(localDevices, device, &TaskDevice::name)->option;
    session = std::make_unique<LocalSession>(options);
  }
  return *session;
}

std::vector<std::string> Placer::homesOf(const LoweredGraph &graph) const {
  auto firstWorker = std::ranges::find_if_not(devices, isOfServer);
  bool hasBoth =
      firstWorker != devices.end() && llvm::any_of(devices, isOfServer);
  std::vector<std::string> found;
  for (const VariableUse &use : graph.state) {
    std::string &home = found.emplace_back(homes->deviceOf(use.variable));
    // A large constant, or a generator's count, is no parameter.
    const detail::VariableState &state = detail::Access::state(use.variable);
    if (hasBoth && home.empty() && state.identity.empty() &&
        state.device.empty())
      home = *firstWorker;
  }
  return found;
}

std::vector<Part>
Placer::partitionAndSettle(const LoweredGraph &graph,
                           std::span<const ArrayType> inputs) {
  CompileRequest request{.graph = graph.textWithLocations(),
                         .inputs = {inputs.begin(), inputs.end()}};
  PlacementOptions options{.devices = devices,
                           .homes = homesOf(graph),
                           .asynchronous = homes->role != Homes::Role::Alone};
  for (const std::string &device : devices)
    options.heldBytes.push_back(homes->bytesOn(device));

  // A follower learns from a first try which homes to ask the chief for.
  for (;;) {
    std::vector<Part> parts = partition(request, options);
    std::vector<std::string> tried =
        variablesOf(parts, graph, static_cast<int>(inputs.size()));
    bool chiefDiffers = false;
    for (auto [use, device, home] :
         llvm::zip(graph.state, tried, options.homes)) {
      homes->settle(use.variable, device);
      if (home.empty() && homes->taskOf(device)) {
        home = homes->deviceOf(use.variable);
        chiefDiffers |= home != device;
      }
    }
    if (!chiefDiffers)
      return parts;
  }
}

Placer::Placement Placer::load(const LoweredGraph &graph,
                               const std::vector<Part> &parts, int inputCount) {
  bool staysHere = here && llvm::none_of(parts, [&](const Part &part) {
                     return bool(homes->taskOf(part.device));
                   });
  if (staysHere && (parts.empty() || here->own.interprets()))
    return {.whole = &here->own};
  if (staysHere && parts.size() == 1)
    return {.whole = &sessionOn(parts.front().device)};
  if (graph.group)
    fail(ErrorCode::Unsupported,
         "a step with collectives must run on one device of its own process; "
         "give the collectives a step of their own");
  auto loadHere = [&](const Part &part) {
    return sessionOn(part.device).loadPart(part.graph);
  };
  return {.plan = std::make_unique<Plan>(parts, inputCount, *homes, loadHere),
          .devices = variablesOf(parts, graph, inputCount)};
}

std::shared_ptr<const Placer::Placement>
Placer::place(const LoweredGraph &graph, std::span<const ArrayType> inputs) {
  std::string text = graph.text();
  for (const ArrayType &input : inputs)
    text += input.str();
  auto keyNow = [&] {
    return fmt::format("{}{}", text, fmt::join(homesOf(graph), ","));
  };

  std::unique_lock choosing(placing);
  if (std::shared_ptr<const Placement> known = recent.find(keyNow())) {
    for (auto [use, device] : llvm::zip(graph.state, known->devices))
      homes->settle(use.variable, device);
    return known;
  }
  std::vector<Part> parts = partitionAndSettle(graph, inputs);
  std::string key = keyNow();
  if (std::shared_ptr<const Placement> known = recent.find(key))
    return known;
  // Other graphs go on being placed while this one compiles.
  choosing.unlock();

  auto placement = std::make_shared<const Placement>(
      load(graph, parts, static_cast<int>(inputs.size())));
  recent.add(std::move(key), placement);
  return placement;
}

Step Placer::prepare(const LoweredGraph &graph,
                     std::span<const ArrayType> inputs) {
  std::shared_ptr<const Placement> placement = place(graph, inputs);
  if (placement->whole)
    return placement->whole->prepareWhole(graph, inputs);

  std::vector<Plan::Use> uses;
  for (const VariableUse &use : graph.state)
    uses.push_back({use.variable,
                    use.isWritten ? Storage::Use::Update : Storage::Use::Read});
  return [keepsTasks = homes, placement, uses,
          variables = BoundVariables(graph.state)](
             std::span<const Array> arrays, InputQueue *) {
    BoundVariables::Locks locks = variables.lock();
    return placement->plan->run(arrays, uses);
  };
}

} // namespace weft::distribute
