#include "generate/tokenizer.h"

#include <algorithm>
#include <limits>

namespace generate {
namespace {

constexpr std::size_t kNever = std::numeric_limits<std::size_t>::max();

std::vector<std::string> words_of(const Tokenizer& tokenizer, std::string_view text) {
  std::vector<std::string> words;
  if (!text.empty()) words.emplace_back(text);
  for (const auto& [pattern, add_prefix_space] : tokenizer.splitters) {
    std::vector<std::string> finer;
    for (std::string& word : words) {
      if (add_prefix_space && !word.starts_with(' ')) word.insert(0, 1, ' ');
      std::ranges::move(pattern ? pattern->cut(word) : std::vector{word}, std::back_inserter(finer));
    }
    words = std::move(finer);
  }
  return words;
}

Tokens merged(const Tokenizer& tokenizer, const std::string& word) {
  if (tokenizer.ignore_merges && tokenizer.vocabulary.contains(word)) return {tokenizer.vocabulary.at(word)};
  Tokens tokens;
  for (const char byte : word) {
    // Some vocabularies lack a few control bytes, and their models were trained with those dropped.
    const auto found = tokenizer.vocabulary.find(std::string(1, byte));
    if (found != tokenizer.vocabulary.end()) tokens.push_back(found->second);
  }
  const auto merge_at = [&](std::size_t i) {
    const auto found =
        i + 1 < tokens.size() ? tokenizer.merges.find({tokens[i], tokens[i + 1]}) : tokenizer.merges.end();
    return found == tokenizer.merges.end() ? Tokenizer::Merge{kNever, 0} : found->second;
  };
  std::vector<Tokenizer::Merge> offers;  // Of each token with the next.
  for (std::size_t i = 0; i < tokens.size(); ++i) offers.push_back(merge_at(i));
  while (tokens.size() > 1) {
    const auto i = std::ranges::min_element(offers, {}, &Tokenizer::Merge::rank) - offers.begin();
    if (offers[i].rank == kNever) break;
    tokens[i] = offers[i].token;
    tokens.erase(tokens.begin() + i + 1);
    offers.erase(offers.begin() + i + 1);
    offers[i] = merge_at(i);
    if (i > 0) offers[i - 1] = merge_at(i - 1);
  }
  return tokens;
}

/// The place and spelling of the first added token, the longest if several begin there; or the end and nothing.
std::pair<std::size_t, std::string> first_added(const Tokenizer& tokenizer, std::string_view text) {
  std::pair<std::size_t, std::string> first{text.size(), ""};
  for (const auto& [spelling, token] : tokenizer.added) {  // A prefix sorts before what extends it.
    const std::size_t place = text.find(spelling);
    if (place <= first.first) first = {place, spelling};
  }
  return first;
}

}  // namespace

Tokens Tokenizer::encode(std::string_view text) const {
  Tokens tokens = before;
  while (!text.empty()) {
    const auto [place, spelling] = first_added(*this, text);
    for (const std::string& word : words_of(*this, text.substr(0, place))) {
      std::ranges::copy(merged(*this, word), std::back_inserter(tokens));
    }
    if (!spelling.empty()) tokens.push_back(added.at(spelling));
    text.remove_prefix(place + spelling.size());
  }
  tokens.insert(tokens.end(), after.begin(), after.end());
  return tokens;
}

std::string_view Tokenizer::decode(int token) const {
  const auto found = spellings.find(token);
  return found == spellings.end() ? std::string_view() : found->second;
}

}  // namespace generate
