#include "backend/cache.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/arrays.h"

namespace cotan::test {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  Cache() : cache{fs::path(testing::TempDir()) / ("cotan-cache-" + std::to_string(getpid()))} {}
  ~Cache() override { fs::remove_all(cache.folder); }

  /// The entry for `key` is that text many times.
  std::string get(const std::string& key, int repeats = 100) {
    return cache.find_or_make({key}, [&] {
      ++made;
      return value_of(key, repeats);
    });
  }

  static std::string value_of(const std::string& key, int repeats = 100) {
    std::string value;
    for (int i = 0; i < repeats; ++i) value += key;
    return value;
  }

  std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const auto& entry : fs::recursive_directory_iterator(cache.folder)) {
      if (entry.is_regular_file()) found.push_back(entry.path());
    }
    return found;
  }

  backend::DiskCache cache;
  int made = 0;
};

TEST_F(Cache, MakesEachEntryOnce) {
  for (const char* key : {"a", "b", "a", "b"}) EXPECT_EQ(get(key), value_of(key));
  EXPECT_EQ(made, 2);
  EXPECT_EQ(cache.find_or_make({"a", ""}, [] { return "other"; }), "other");
}

TEST_F(Cache, RebuildsAnEntryThatIsCutChangedOrAnothers) {
  get("a");
  const fs::path entry = files().at(0);
  for (const std::uintmax_t size : {0, 10, 120}) {
    fs::resize_file(entry, size);
    EXPECT_EQ(get("a"), value_of("a"));
  }
  std::fstream(entry, std::ios::in | std::ios::out).put('z');
  EXPECT_EQ(get("a"), value_of("a"));
  get("b");
  for (const fs::path& other : files()) {
    if (other != entry) fs::copy_file(other, entry, fs::copy_options::overwrite_existing);
  }
  EXPECT_EQ(get("a"), value_of("a"));
  EXPECT_EQ(made, 7);
  get("a");
  EXPECT_EQ(made, 7);
}

TEST_F(Cache, StaysWithinItsCapacityAndKeepsWhatIsInUse) {
  cache.capacity = 1 << 20;
  for (int i = 0; i < 400; ++i) {
    get(std::to_string(1000 + i), 2000);
    get("favourite");
  }
  EXPECT_EQ(made, 401);
  std::uintmax_t bytes = 0;
  for (const fs::path& file : files()) bytes += fs::file_size(file);
  EXPECT_LE(bytes, cache.capacity);
  EXPECT_GT(bytes, cache.capacity / 2);
}

TEST_F(Cache, DoesWithoutAFolderThatItCannotMakeOrOthersCanWriteTo) {
  get("a");
  fs::permissions(fs::path(cache.folder) / "objects", fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(get("a"), value_of("a"));
  EXPECT_EQ(made, 2);
  const backend::DiskCache under_a_file{files().at(0) / "cache"};
  EXPECT_EQ(under_a_file.find_or_make({"a"}, [] { return "made"; }), "made");
}

TEST_F(Cache, SurvivesWritersThatRaceAndAreKilled) {
  constexpr int kRepeats = 5000;
  cache.capacity = 2 << 20;
  const auto is_right = [&](int i) {
    return get(std::to_string(i), kRepeats) == value_of(std::to_string(i), kRepeats);
  };
  for (int round = 0; round < 5; ++round) {
    std::vector<pid_t> writers;
    while (writers.size() < 3) {
      if (writers.emplace_back(fork()) != 0) continue;
      for (int i = 0; is_right(i % 300); ++i) {
      }
      _exit(1);
    }
    for (int i = 0; i < 300; ++i) EXPECT_TRUE(is_right(i));
    for (const pid_t writer : writers) {
      int status = 0;
      kill(writer, SIGKILL);
      ASSERT_EQ(waitpid(writer, &status, 0), writer);
      EXPECT_TRUE(WIFSIGNALED(status)) << "a writer was given a wrong entry";
    }
  }
}

TEST_F(Cache, TellsProgramsApartByTheBitsOfTheirConstantsAndByTheirTypes) {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment.
  setenv("COTAN_CACHE_DIR", cache.folder.c_str(), 1);
  for (int pass = 0; pass < 2; ++pass) {
    const auto reciprocal = jit([](const Array& x, double scale) { return 1 / (x * scale); });
    EXPECT_TRUE(identical(reciprocal(array(1.0F), Static{0.0}), array(kInf)));
    EXPECT_TRUE(identical(reciprocal(array(1.0F), Static{-0.0}), array(-kInf)));
    const auto as_float = jit([](const Array& x) { return astype(x, f32); });
    EXPECT_TRUE(identical(as_float(astype(-1, i8)), array(-1.0F)));
    EXPECT_TRUE(identical(as_float(astype(255, u8)), array(255.0F)));
    EXPECT_EQ(files().size(), 4);
  }
  setenv("COTAN_CACHE_DIR", "", 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

TEST_F(Cache, TellsFastFromExact) {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment.
  setenv("COTAN_CACHE_DIR", cache.folder.c_str(), 1);
  const auto residue = [](const Array& x) { return x * 10 - 1; };
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(jit(residue, {.numerics = Numerics::Fast})(0.1).item(), 0x1p-54);
    EXPECT_EQ(jit(residue)(0.1).item(), 0);
  }
  setenv("COTAN_CACHE_DIR", "", 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace cotan::test
