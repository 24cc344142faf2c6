#include "frontend/nn/Names.h"
#include "frontend/saved/Graphs.h"
#include "frontend/saved/Layout.h"

#include <cmath>
#include <set>

namespace weft {
namespace {

void requireOwnName(std::string_view what, const std::string &name) {
  if (name.starts_with(saved::kReserved))
    fail(ErrorCode::InvalidArgument,
         "cannot save the {} \"{}\": names that start with \"{}\" are kept for "
         "the format",
         what, name, saved::kReserved);
}

std::string joinNames(const std::vector<std::string> &names) {
  std::string joined;
  for (const std::string &name : names) {
    if (name.find('\0') != name.npos)
      fail(ErrorCode::InvalidArgument,
           "cannot save the name {:?}, which has a zero byte", name);
    joined += name + '\0';
  }
  return joined;
}

/// Collects graphs, and each variable that they use once.
class Archive {
public:
  /// A variable that is not in `preferred` is stored under its own name.
  explicit Archive(std::vector<NamedVariable> preferred = {})
      : preferred(std::move(preferred)) {}

  void add(const Export &function) {
    if (function.name.empty() || !function.body)
      fail(ErrorCode::InvalidArgument, "a signature needs a name and a body");
    std::string key = std::string(saved::kGraph) + function.name;
    if (!taken.insert(key).second)
      fail(ErrorCode::InvalidArgument, "two signatures are called \"{}\"",
           function.name);
    auto [graph, state] = saved::exportGraph(function);
    auto argument = graph.mutable_arguments()->end() - std::ssize(state);
    for (const saved::ExportedGraph::Use &use : state)
      (argument++)->set_name(store(use));

    std::string bytes = graph.SerializeAsString();
    arrays.push_back(
        {key,
         Array::wrap({DType::U8, {std::ssize(bytes)}}, bytes.data()).clone()});
  }

  void write(const std::filesystem::path &path, const ModelDetails &details) {
    auto [scale, offset] = details.scaling;
    if (!std::isfinite(scale) || !std::isfinite(offset))
      fail(ErrorCode::InvalidArgument,
           "a saved model's scale and offset must be finite, not {} and {}",
           scale, offset);
    auto addIfAny = [&](std::string_view name, const std::string &text) {
      if (!text.empty())
        arrays.push_back({std::string(name), data::fromText(text)});
    };
    addIfAny(saved::kClasses, joinNames(details.classes));
    addIfAny(saved::kColumns, joinNames(details.columnNames));
    addIfAny(saved::kVocabulary,
             details.encoder ? details.encoder->serialize() : "");
    writeSealed(path, saved::kFormat,
                {.arrays = arrays,
                 .fields = {{"scale", fmt::to_string(scale)},
                            {"offset", fmt::to_string(offset)}},
                 .notes = details.notes});
  }

private:
  static const std::string *nameIn(const std::vector<NamedVariable> &list,
                                   const Variable &variable) {
    auto found = std::ranges::find_if(list, [&](const NamedVariable &each) {
      return each.variable.is(variable);
    });
    return found == list.end() ? nullptr : &found->name;
  }

  std::string newNameFor(const saved::ExportedGraph::Use &use) {
    if (use.isConstant)
      return fmt::format("{}{}", saved::kConstant, stored.size());
    const std::string *given = nameIn(preferred, use.variable);
    std::string wanted = given ? *given : use.variable.name();
    requireOwnName("variable", wanted);
    return nn::firstFreeName(wanted, [&](const std::string &name) {
      return !name.empty() && taken.insert(name).second;
    });
  }

  std::string store(const saved::ExportedGraph::Use &use) {
    if (const std::string *name = nameIn(stored, use.variable))
      return *name;
    std::string name = newNameFor(use);
    stored.push_back({name, use.variable});
    arrays.push_back({name, use.variable.value()});
    return name;
  }

  std::vector<NamedVariable> preferred, stored;
  std::set<std::string> taken;
  std::vector<NamedArray> arrays;
};

} // namespace

void SavedModel::save(const std::filesystem::path &path, const nn::Model &model,
                      const ModelDetails &details) {
  model.requireWeights();
  Export predict{kPredict, model.inputs()};
  for (const Port &output : model.outputs()) {
    requireOwnName("output", output.name);
    predict.outputNames.push_back(output.name);
  }
  predict.body = [&](const std::vector<Tensor> &inputs) {
    auto [outputs, penalty] = model.forward(inputs, nn::Mode::Inference);
    std::vector<Tensor> results;
    for (const nn::Features &output : outputs)
      results.push_back(output.value);
    auto addIfAny = [&](const std::optional<Tensor> &x, std::string name) {
      if (!x)
        return;
      results.push_back(*x);
      predict.outputNames.push_back(std::move(name));
    };
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      addIfAny(outputs[i].logits, fmt::format("{}{}", saved::kLogits, i));
      addIfAny(outputs[i].mask, fmt::format("{}{}", saved::kMask, i));
    }
    addIfAny(penalty, std::string(saved::kPenalty));
    return results;
  };
  Archive archive(model.state());
  archive.add(predict);
  archive.write(path, details);
}

void SavedModel::save(const std::filesystem::path &path,
                      const std::vector<Export> &exports,
                      const ModelDetails &details) {
  if (exports.empty())
    fail(ErrorCode::InvalidArgument, "a saved model needs a signature");
  Archive archive;
  for (const Export &function : exports) {
    for (const std::string &name : function.outputNames)
      requireOwnName("output", name);
    archive.add(function);
  }
  archive.write(path, details);
}

} // namespace weft
