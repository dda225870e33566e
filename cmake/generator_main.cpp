// The main function of a generator, which cotan_add_object runs with the options that `cotan emit` would get.
#include <cotan/error.h>
#include <cotan/gradients.h>
#include <cotan/object.h>

#include <iostream>
#include <map>
#include <sstream>

/// The user's source defines this.
cotan::Program cotan_generate();

int main(int argc, char** argv) try {
  std::map<std::string, std::string> given;
  for (int i = 1; i + 1 < argc; i += 2) given[argv[i]] = argv[i + 1];

  std::vector<int> argnums;
  std::istringstream list(given["--grad"]);
  for (std::string argnum; std::getline(list, argnum, ',');) argnums.push_back(std::stoi(argnum));

  // The lines of this file would mean nothing to the user.
  const cotan::Where nowhere;
  const cotan::Program program = cotan_generate();
  cotan::save_object(given["--output"], argnums.empty() ? program : cotan::with_gradients(program, argnums, nowhere),
                     {.name = given["--name"],
                      .target = given["--target"],
                      .cpu = given["--cpu"],
                      .numerics = given["--numerics"] == "fast" ? cotan::Numerics::Fast : cotan::Numerics::Exact},
                     nowhere);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
