#include "test/fuzz/Mutator.h"

#include "runtime/io/JsonChecks.h"

#include <nlohmann/json.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): it is libFuzzer's.
extern "C" std::size_t LLVMFuzzerMutate(char *, std::size_t, std::size_t);

namespace weft::fuzz {

using Json = nlohmann::json;

/// Mostly small, and otherwise near a power of two.
std::int64_t Mutator::number() {
  if (!oneIn(3))
    return std::int64_t(below(12)) - 3;
  constexpr std::array kBits = {4, 8, 12, 16, 20, 31, 32, 44, 62, 63};
  std::uint64_t size = (std::uint64_t{1} << pick(kBits)) - below(2);
  return std::int64_t(oneIn(4) ? -size : size);
}

/// One that a reader knows, or one that is in the donor, such as a node's name.
std::string Mutator::word() {
  const std::string &text = pick(donor);
  if (oneIn(2) || text.empty())
    return words.empty() ? "" : pick(words);
  auto isInName = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '/';
  };
  auto middle =
      std::find_if(text.begin() + below(text.size()), text.end(), isInName);
  return {std::find_if_not(std::reverse_iterator(middle), text.rend(), isInName)
              .base(),
          std::find_if_not(middle, text.end(), isInName)};
}

void Mutator::changeBytes(std::string &bytes) {
  std::size_t size = bytes.size();
  bytes.resize(size + 64);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

void Mutator::changeText(std::string &text) {
  constexpr const char *kDigits = "-0123456789";
  std::size_t at = below(text.size() + 1);
  std::size_t digit = text.find_first_of(kDigits, at);
  const std::string &source = pick(donor);
  if (oneIn(6) && digit != std::string::npos)
    text.replace(digit, text.find_first_not_of(kDigits, digit) - digit,
                 std::to_string(number()));
  else if (oneIn(12))
    text.insert(at, word());
  else if (oneIn(8))
    text.replace(at, below(64), source, below(source.size() + 1), below(64));
  else
    changeBytes(text);
}

static std::vector<Json *> nodesOf(Json &root) {
  std::vector<Json *> nodes = {&root};
  for (std::size_t i = 0; i < nodes.size(); ++i)
    if (nodes[i]->is_structured())
      for (Json &child : *nodes[i])
        nodes.push_back(&child);
  return nodes;
}

static Json structureOf(const std::string &text) {
  if (!text.starts_with('{'))
    return {};
  try {
    requireJsonWithinLimits(text);
    return Json::parse(text);
  } catch (const std::exception &) {
    return {};
  }
}

void Mutator::changeJson(Json &root, const std::string &source) {
  Json other = structureOf(source);
  std::vector<Json *> own = nodesOf(root), theirs = nodesOf(other);
  std::array<Json, 7> values = {number(),
                                word(),
                                *pick(theirs),
                                nullptr,
                                oneIn(2),
                                double(number()) / 4,
                                Json::array({number(), number()})};
  Json &node = *pick(own), &model = *pick(theirs), &value = pick(values);
  if (!node.is_structured() || oneIn(8)) {
    node = oneIn(2) ? value : values[node.is_number() ? 0 : 1];
  } else if (!node.empty() && oneIn(4)) {
    node.erase(std::next(node.begin(), below(node.size())));
  } else if (node.is_array()) {
    node.insert(node.begin() + below(node.size() + 1),
                node.empty() || oneIn(2) ? value : Json(pick(node)));
  } else if (model.is_object() && !model.empty()) {
    auto member = std::next(model.begin(), below(model.size()));
    node[member.key()] = member.value();
  } else {
    node[word()] = value;
  }
}

void Mutator::changeField(Field &field) {
  std::string &bytes = field.bytes;
  if (field.type == Field::Fixed32 && oneIn(2)) {
    field.value = std::bit_cast<std::uint32_t>(float(number()) / below(3));
  } else if (field.type != Field::Sized) {
    field.value = oneIn(2) ? number() : below(30);
  } else if (oneIn(2) && !bytes.empty() && bytes.size() % 4 == 0) {
    std::size_t width = bytes.size() % 8 == 0 && oneIn(2) ? 8 : 4;
    bytes.replace(below(bytes.size() / width) * width, width, bytesOf(number()),
                  0, width);
  } else if (oneIn(3)) {
    // It may be a packed list.
    bytes.replace(below(bytes.size() + 1), below(2), varint(number()));
  } else if (oneIn(3)) {
    changeBytes(bytes);
  } else {
    bytes = word();
  }
}

/// It goes down both messages together, so that what is copied fits its place.
void Mutator::changeMessage(Fields &fields, const std::string &source) {
  Fields theirs = parseFields(source).value_or(Fields());
  std::vector<double> weights = {2};
  for (const Field &field : fields)
    weights.push_back(2 + std::sqrt(field.bytes.size()));
  std::size_t chosen = std::discrete_distribution<std::size_t>(
      weights.begin(), weights.end())(random);
  if (chosen == 0) {
    Field added{int(below(20)) + 1, oneIn(2) ? Field::Varint : Field::Sized};
    changeField(added);
    fields.push_back(theirs.empty() || oneIn(4) ? added : pick(theirs));
    return;
  }
  auto field = fields.begin() + (chosen - 1);
  std::erase_if(theirs,
                [&](const Field &f) { return f.number != field->number; });
  Field like = theirs.empty() ? *field : pick(theirs);
  std::optional<Fields> inner = parseFields(field->bytes);
  if (oneIn(24)) {
    fields.erase(field);
  } else if (oneIn(24)) {
    fields.insert(field, like);
  } else if (oneIn(12)) {
    *field = like;
  } else if (inner && !inner->empty() && !oneIn(16)) {
    changeMessage(*inner, like.bytes);
    field->bytes = serialize(*inner);
  } else {
    changeField(*field);
  }
}

void Mutator::changeList(Parts &parts) {
  constexpr std::size_t kMostParts = 100, kLongestRun = 4;
  auto at = parts.begin() + below(parts.size());
  auto from = donor.begin() + below(donor.size());
  auto run = std::ptrdiff_t(below(kLongestRun) + 1);
  if (oneIn(2) && std::ssize(parts) > run)
    parts.erase(at, at + std::min(run, parts.end() - at));
  else if (parts.size() < kMostParts)
    parts.insert(at + 1, from, from + std::min(run, donor.end() - from));
}

void Mutator::change(Parts &parts) {
  if (oneIn(parts.size() > 1 ? 8 : 100))
    return changeList(parts);
  // Of two, the longer.
  std::size_t index =
      std::max(below(parts.size()), below(parts.size()), [&](auto a, auto b) {
        return parts[a].size() < parts[b].size();
      });
  std::string &part = parts[index], source = partAt(donor, index);
  if (oneIn(12))
    return changeText(part);
  if (Json json = structureOf(part); json.is_object()) {
    changeJson(json, source);
    part = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  } else if (std::optional<Fields> fields = parseFields(part)) {
    changeMessage(*fields, source);
    part = serialize(*fields);
  } else {
    changeText(part);
  }
}

} // namespace weft::fuzz
