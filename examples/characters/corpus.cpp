#include "characters/corpus.h"

#include <map>

#include "common/program.h"
#include "common/utf8.h"

namespace characters {

Corpus read_corpus(const std::string& path) {
  const std::string text = common::well_formed(common::read_file(path));
  const auto for_each_character = [&](const auto& visit) {
    for (std::size_t i = 0; i < text.size(); i += common::character_length(text[i])) {
      visit(std::string_view(text).substr(i, common::character_length(text[i])));
    }
  };
  std::map<std::string_view, int> places;
  for_each_character([&](std::string_view character) { places.try_emplace(character); });
  Corpus corpus;
  for (auto& [character, place] : places) {
    place = static_cast<int>(corpus.alphabet.size());
    corpus.alphabet.emplace_back(character);
  }
  for_each_character([&](std::string_view character) { corpus.ids.push_back(places.at(character)); });
  return corpus;
}

}  // namespace characters
