#include "frontend/saved/Graphs.h"
#include "frontend/saved/Layout.h"
#include "runtime/Advice.h"

#include <climits>
#include <fmt/ranges.h>
#include <ranges>

namespace weft {

using saved::ImportedGraph;

struct SavedModel::Parts {
  void addSignature(std::string name, const Array &bytes,
                    const ImportedGraph::Lookup &lookup) {
    proto::Graph message;
    if (bytes.bytes().size() > INT_MAX ||
        !message.ParseFromArray(bytes.bytes().data(),
                                static_cast<int>(bytes.bytes().size())))
      fail(ErrorCode::InvalidArgument, "the graph does not parse");
    const ImportedGraph &graph = graphs.emplace_back(message, lookup);
    Signature signature{std::move(name), graph.inputs()};
    for (const Port &result : graph.results()) {
      if (result.name.starts_with(saved::kReserved))
        break;
      signature.outputs.push_back(result);
    }
    signatures.push_back(std::move(signature));
  }

  const ImportedGraph &graphOf(const Signature &signature) const {
    return graphs[&signature - signatures.data()];
  }

  std::string path;
  int version = 0;
  ModelDetails details;
  std::vector<NamedVariable> variables;
  std::vector<Signature> signatures;
  /// One for each signature.
  std::vector<ImportedGraph> graphs;
};

SavedModel::SavedModel(std::shared_ptr<const Parts> parts)
    : parts(std::move(parts)) {}

static std::vector<std::string> splitNames(std::string_view joined) {
  std::vector<std::string> names;
  for (std::size_t end = 0; (end = joined.find('\0')) != joined.npos;
       joined.remove_prefix(end + 1))
    names.emplace_back(joined.substr(0, end));
  return names;
}

static ModelDetails readDetails(const std::filesystem::path &path,
                                const Sealed &file) {
  ModelDetails details{{numberField<double>(path, file, "scale"),
                        numberField<double>(path, file, "offset")},
                       file.notes};
  within(path.string(), [&] {
    for (const auto &[name, array] : file.arrays)
      if (name == saved::kClasses)
        details.classes = splitNames(data::asText(array));
      else if (name == saved::kColumns)
        details.columnNames = splitNames(data::asText(array));
      else if (name == saved::kVocabulary)
        details.encoder = data::SubwordEncoder::parse(data::asText(array));
  });
  return details;
}

SavedModel SavedModel::load(const std::filesystem::path &path) {
  Sealed file = readSealed(path, saved::kFormat);
  if (file.version == 0)
    fail(ErrorCode::InvalidArgument,
         "'{}' holds arrays, but is not a saved model", path.string());
  auto parts = std::make_shared<Parts>();
  parts->path = path.string();
  parts->version = file.version;
  parts->details = readDetails(path, file);

  std::map<std::string, ImportedGraph::Stored> stored;
  for (auto &[name, array] : file.arrays)
    if (name.starts_with(saved::kConstant)) {
      stored.emplace(name, Tensor(std::exchange(array, {})));
    } else if (!name.starts_with(saved::kReserved)) {
      Variable variable(std::exchange(array, {}), name);
      parts->variables.push_back({name, variable});
      stored.emplace(name, variable);
    }
  auto lookup = [&](const Port &argument) {
    auto typeOf = [](const auto &x) { return x.type(); };
    auto found = stored.find(argument.name);
    if (found == stored.end() ||
        std::visit(typeOf, found->second) != argument.type)
      fail(ErrorCode::InvalidArgument, "the file lacks \"{:.256}\", of {}",
           argument.name, argument.type.str());
    return found->second;
  };

  for (const auto &[key, array] : file.arrays) {
    if (!key.starts_with(saved::kGraph))
      continue;
    std::string name = key.substr(saved::kGraph.size());
    within(fmt::format("cannot read the signature \"{:.256}\" of '{}'", name,
                       path.string()),
           [&] { parts->addSignature(name, array, lookup); });
  }
  if (parts->signatures.empty())
    fail(ErrorCode::InvalidArgument, "'{}' is damaged: it has no signature",
         path.string());
  return SavedModel(std::move(parts));
}

int SavedModel::version() const { return parts->version; }
const ModelDetails &SavedModel::details() const { return parts->details; }

const std::vector<Signature> &SavedModel::signatures() const {
  return parts->signatures;
}

const std::vector<NamedVariable> &SavedModel::variables() const {
  return parts->variables;
}

const Signature &SavedModel::signature(const std::string &name) const {
  const std::vector<Signature> &all = parts->signatures;
  if (name.empty() && all.size() == 1)
    return all.front();
  std::string wanted = name.empty() ? kPredict : name;
  auto found = std::ranges::find(all, wanted, &Signature::name);
  if (found == all.end())
    fail(ErrorCode::NotFound, "'{}' has no signature \"{}\"; it has {}",
         parts->path, wanted,
         fmt::join(std::views::transform(all, &Signature::name), ", "));
  return *found;
}

std::vector<Tensor> SavedModel::call(const std::vector<Tensor> &inputs,
                                     const std::string &name,
                                     SourceLocation where) const {
  const Signature &chosen = signature(name);
  std::vector<Tensor> results = parts->graphOf(chosen)(inputs, where);
  return {results.begin(), results.begin() + std::ssize(chosen.outputs)};
}

Function SavedModel::function(const Session &session,
                              const std::string &name) const {
  return session.function([*this, chosen = signature(name).name](
                              const std::vector<Tensor> &inputs) {
    return call(inputs, chosen, SourceLocation());
  });
}

namespace {

class SavedLayer : public nn::Layer {
public:
  SavedLayer(ImportedGraph graph, std::size_t outputs)
      : Layer("SavedModel", {.castsInputs = false}), graph(std::move(graph)),
        outputs(outputs) {}

  /// Until then a call is only for its types. It gets a batch of one with any
  /// other sizes still free, a mix that a saved graph does not take.
  bool isInModel = false;

private:
  std::vector<nn::Features>
  call(const std::vector<nn::Features> &inputs,
       const nn::CallContext &context) const override {
    std::vector<Tensor> values;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      values.push_back(isInModel
                           ? inputs[i].value
                           : placeholder(graph.inputs()[i].type, "input"));
    std::vector<Tensor> results = graph(values, SourceLocation());
    auto named = [&](std::string_view name) -> std::optional<Tensor> {
      auto found = std::ranges::find(graph.results(), name, &Port::name);
      if (found == graph.results().end())
        return std::nullopt;
      return results[found - graph.results().begin()];
    };

    std::vector<nn::Features> features;
    for (std::size_t i = 0; i < outputs; ++i) {
      nn::Features &output = features.emplace_back(results[i]);
      output.logits = named(fmt::format("{}{}", saved::kLogits, i));
      output.mask = named(fmt::format("{}{}", saved::kMask, i));
    }
    if (auto penalty = named(saved::kPenalty); penalty && context.penalties)
      context.penalties->push_back(*penalty);
    return features;
  }

  ImportedGraph graph;
  std::size_t outputs;
};

} // namespace

nn::Model SavedModel::model(const std::string &name) const {
  const Signature &chosen = signature(name);
  for (const std::vector<Port> *ports : {&chosen.inputs, &chosen.outputs})
    for (const auto &[port, type] : *ports)
      if (type.shape.empty() || type.shape.front() != kUnknown)
        fail(ErrorCode::InvalidArgument,
             "the signature \"{}\" of '{}' is not of batches: \"{}\" is {}",
             chosen.name, parts->path, port, type.str());

  std::vector<nn::Symbol> inputs;
  for (const Port &port : chosen.inputs)
    inputs.push_back(nn::input(port));
  std::vector<std::string> outputNames;
  for (const Port &port : chosen.outputs)
    outputNames.push_back(port.name);
  auto layer = std::make_shared<SavedLayer>(parts->graphOf(chosen),
                                            chosen.outputs.size());
  nn::Model model = nn::Model::functional(
      inputs, nn::LayerPtr(layer).apply(inputs), outputNames);
  layer->isInModel = true;
  model.markRestored();
  return model;
}

} // namespace weft
