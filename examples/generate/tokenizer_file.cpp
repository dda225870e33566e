// Hugging Face's tokenizer.json, as far as byte-level models use it.
#include <array>

#include "generate/json_file.h"
#include "generate/tokenizer.h"

namespace generate {
namespace {

/// The words of GPT-2, which the file implies by ByteLevel's use_regex.
constexpr std::string_view kWords = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

/// The file spells a byte that is visible in Latin-1 as that character, and the others in order from U+0100 on.
constexpr std::size_t kSpellings = 256 + 68;
constexpr std::array<char, kSpellings> kByteOf = [] {
  std::array<char, kSpellings> bytes{};
  for (int byte = 0, next = 256; byte < 256; ++byte) {
    const bool is_visible = (' ' < byte && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    bytes[is_visible ? byte : next++] = static_cast<char>(byte);
  }
  return bytes;
}();

/// A spelling with other characters than those stands for itself.
std::string bytes_of(const std::string& spelling) {
  std::string bytes;
  for (std::size_t i = 0; i < spelling.size(); ++i) {
    std::size_t code = static_cast<unsigned char>(spelling[i]);
    if (code >= 0xE0) return spelling;
    if (code >= 0x80) code = (code & 0x1F) << 6 | (spelling[++i] & 0x3F);
    if (code >= kSpellings || (kByteOf[code] == 0 && code != 256)) return spelling;
    bytes += kByteOf[code];
  }
  return bytes;
}

/// The stages of a Sequence, or the stage itself, or none.
std::vector<Json> stages_of(const Json& stage, const char* list) {
  if (stage.is_null()) return {};
  return stage.at("type") == "Sequence" ? stage.at(list).get<std::vector<Json>>() : std::vector<Json>(1, stage);
}

Tokenizer::Splitter splitter_of(const Json& stage) {
  const Json& type = stage.at("type");
  if (type == "Digits") return {Pattern(field_or(stage, "individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)")};
  if (type == "Split") {
    expect(stage, "behavior", "Isolated");
    if (!stage.at("pattern").contains("Regex")) unsupported("a Split on", stage.at("pattern"));
    return {Pattern(stage.at("pattern").at("Regex").get<std::string>())};
  }
  if (type != "ByteLevel") unsupported("the pre-tokenizer", type);
  return {field_or(stage, "use_regex", true) ? std::optional<Pattern>(kWords) : std::nullopt,
          field_or(stage, "add_prefix_space", true)};
}

void read_splitters(const Json& file, Tokenizer& tokenizer) {
  const std::vector<Json> stages = stages_of(field(file, "pre_tokenizer"), "pretokenizers");
  if (stages.empty() || stages.back().at("type") != "ByteLevel") {
    throw std::invalid_argument("only byte-level tokenizers are supported, whose last pre-tokenizer is ByteLevel");
  }
  for (const Json& stage : stages) tokenizer.splitters.push_back(splitter_of(stage));
}

void read_model(const Json& model, Tokenizer& tokenizer) {
  expect(model, "type", "BPE");
  expect(model, "dropout", 0);
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) expect(model, affix, "");
  tokenizer.ignore_merges = field_or(model, "ignore_merges", false);
  const Json& vocabulary = model.at("vocab");
  for (const auto& entry : vocabulary.items()) {
    const int token = entry.value();
    tokenizer.vocabulary.emplace(tokenizer.spellings[token] = bytes_of(entry.key()), token);
  }
  for (const Json& merge : model.at("merges")) {  // Each is "left right", or ["left", "right"].
    const std::string both = merge.is_string() ? merge.get<std::string>()
                                               : merge.at(0).get<std::string>() + " " + merge.at(1).get<std::string>();
    const std::string left = both.substr(0, both.find(' '));
    const std::string right = both.substr(both.find(' ') + 1);
    if (!vocabulary.contains(left) || !vocabulary.contains(right) || !vocabulary.contains(left + right))
      throw std::invalid_argument("the merge " + merge.dump() + " has a token that is not in the vocabulary");
    const std::pair<int, int> pair(vocabulary.at(left).get<int>(), vocabulary.at(right).get<int>());
    tokenizer.merges.emplace(pair, Tokenizer::Merge{tokenizer.merges.size(), vocabulary.at(left + right).get<int>()});
  }
}

void read_added(const Json& file, Tokenizer& tokenizer) {
  for (const Json& entry : field(file, "added_tokens")) {
    for (const char* option : {"lstrip", "rstrip", "single_word"}) expect(entry, option, false);
    const int token = entry.at("id");
    const std::string spelling = entry.at("content");
    if (spelling.empty()) unsupported("the added token", entry);
    tokenizer.added[spelling] = token;
    tokenizer.spellings[token] = spelling;
  }
}

void read_template(const Json& file, Tokenizer& tokenizer) {
  for (const Json& stage : stages_of(field(file, "post_processor"), "processors")) {
    if (stage.at("type") == "ByteLevel") continue;  // It changes offsets alone.
    if (stage.at("type") != "TemplateProcessing") unsupported("the post-processor", stage.at("type"));
    Tokens* side = &tokenizer.before;
    for (const Json& part : stage.at("single")) {
      if (part.contains("Sequence")) {
        side = &tokenizer.after;
        continue;
      }
      const std::string name = part.at("SpecialToken").at("id");
      for (const Json& token : stage.at("special_tokens").at(name).at("ids")) side->push_back(token);
    }
  }
}

Tokenizer tokenizer_of(const Json& file) {
  Tokenizer tokenizer;
  read_splitters(file, tokenizer);
  expect(file, "normalizer", nullptr);
  read_model(file.at("model"), tokenizer);
  read_added(file, tokenizer);
  read_template(file, tokenizer);
  return tokenizer;
}

}  // namespace

Tokenizer read_tokenizer(const std::string& path) { return read_json(path, tokenizer_of); }

}  // namespace generate
