// Files through the public API. tests/python/test_files.py holds them against NumPy and safetensors.
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <complex>
#include <filesystem>
#include <fstream>

#include "base/file.h"
#include "support/arrays.h"

namespace cotan::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using C = std::complex<float>;

class Files : public testing::Test {
 protected:
  Files() { fs::create_directories(folder); }
  ~Files() override {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  Array load_handmade(const std::string& descr, bool fortran, const std::string& shape, const std::string& data) const {
    const std::string header =
        "{'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + "}";
    write_file(path, "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data);
    return load_npy(path);
  }

  /// Overwriting would make some file systems wait for the disk.
  std::ofstream fresh_file() const {
    fs::remove(path);
    return std::ofstream(path);
  }

  std::string contents() const { return std::string(read_file(path).bytes); }

  void expect_back_from_every_format(const Array& x, const Array& expected) const {
    save_npy(path, x);
    EXPECT_TRUE(identical(load_npy(path), expected));
    for (const Compression compression : {Compression::none, Compression::deflate}) {
      save_npz(path, {x, x}, compression);
      EXPECT_TRUE(identical(load_npz(path).at("arr_1"), expected));
    }
    save_safetensors(path, {{"x", x}});
    EXPECT_TRUE(identical(load_safetensors(path).arrays.at("x"), expected));
  }

  const fs::path folder = fs::path(testing::TempDir()) / ("cotan-files-" + std::to_string(getpid()));
  const std::string path = folder / "file";
};

TEST_F(Files, ReadFortranOrderBigEndianScalarsAndEmptyArrays) {
  EXPECT_TRUE(identical(load_handmade("|u1", true, "(2, 3)", "\0\3\1\4\2\5"s), counting({2, 3}, u8)));
  EXPECT_TRUE(identical(
      load_handmade(">f4", false, "(2, 3)", "\0\0\0\0\x3f\x80\0\0\x40\0\0\0\x40\x40\0\0\x40\x80\0\0\x40\xa0\0\0"s),
      counting({2, 3}, f32)));
  EXPECT_EQ(load_handmade(">c8", false, "()", "\x3f\x80\0\0\x40\0\0\0"s).item<C>(), C(1, 2));
  EXPECT_TRUE(identical(load_handmade("<i4", false, "()", "\7\0\0\0"s), array(7)));
  EXPECT_TRUE(identical(load_handmade("<f8", true, "(0, 3)", ""), zeros({0, 3})));
}

TEST_F(Files, SaveTheValuesOfAViewWhateverItsStrides) {
  const int stored[] = {0, 3, 1, 4, 2, 5};
  expect_back_from_every_format(view(stored, {2, 3}, Strides{1, 2}), counting({2, 3}));
  expect_back_from_every_format(view(stored, {2, 3}, Strides{0, 2}), array({{0, 1, 2}, {0, 1, 2}}));
  expect_back_from_every_format(view(stored + 5, {3}, Strides{-2}), array({5, 4, 3}));
  expect_back_from_every_format(array(7), array(7));
  expect_back_from_every_format(zeros({0, 3}), zeros({0, 3}));
}

TEST_F(Files, SaveAConjugateConjugated) {
  const Array z = array({{C(1, 2), C(0, 3)}, {C(4, 0), C(5, -1)}});
  expect_back_from_every_format(conj(z), array({{C(1, -2), C(0, -3)}, {C(4, -0.0F), C(5, 1)}}));
}

TEST_F(Files, RefuseEveryTruncationAndSurviveEveryDamagedByte) {
  const Array x = counting({2, 3}, f32);
  const std::vector<std::pair<std::function<void()>, std::function<void()>>> formats = {
      {[&] { save_npy(path, x); }, [&] { load_npy(path); }},
      {[&] { save_npz(path, {x, x}); }, [&] { load_npz(path); }},
      {[&] { save_npz(path, {x}, Compression::deflate); }, [&] { load_npz(path); }},
      {[&] { save_safetensors(path, {{"x", x}}, {{"k", "v"}}); }, [&] { load_safetensors(path); }}};
  for (const auto& [save, load] : formats) {
    save();
    const std::string whole = contents();
    for (std::size_t i = 0; i < whole.size(); ++i) {
      fresh_file() << whole.substr(0, i);
      EXPECT_THAT(error_of(load), AllOf(HasSubstr("files_test.cpp:"), HasSubstr(path + ": "))) << i << " bytes";
      for (const char damage : {'\0', '9', '\xff'}) {
        fresh_file() << whole.substr(0, i) << damage << whole.substr(i + 1);
        EXPECT_THAT(error_of(load), testing::AnyOf("", HasSubstr(path + ": "))) << "byte " << i;
      }
    }
  }
}

TEST_F(Files, MapSafetensorsReadOnlyAndOutliveTheirReplacement) {
  save_safetensors(path, {{"a", counting({3}, u8)}, {"b", counting({2}, f64)}}, {{"step", "7"}});
  const Safetensors loaded = load_safetensors(path);
  const Array& a = loaded.arrays.at("a");
  const Array& b = loaded.arrays.at("b");
  EXPECT_EQ(loaded.metadata.at("step"), "7");
  // Copies would not lie end to end.
  EXPECT_EQ(static_cast<const void*>(b.data<double>().data() + 2), a.data<std::uint8_t>().data());

  const Executable negate = compile(trace([](const Array& x) { return -x; }, b), {.backend = "interpreter"});
  for (const Array& output : {b, reshape(b, {2}), b[slice()]}) {
    const std::string error = error_of([&] { negate.run(Arrays{ones({2})}, Arrays{output}); });
    EXPECT_THAT(error, HasSubstr("not writable"));
  }
  save_safetensors(path, {{"b", b + 1}});
  EXPECT_TRUE(identical(b, counting({2}, f64)));
}

TEST_F(Files, CopyAMisalignedSafetensor) {
  std::string header = R"({"x":{"dtype":"I32","shape":[],"data_offsets":[0,4]}})";
  header.resize(65, ' ');
  write_file(path, "\x41\0\0\0\0\0\0\0"s + header + "\7\0\0\0"s);
  const Array x = load_safetensors(path).arrays.at("x");
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(x.data<int>().data()) % sizeof(int), 0);
  EXPECT_EQ(x.item<int>(), 7);
}

TEST_F(Files, RefuseWhatAFormatCannotHoldAndKeepTheOldFile) {
  write_file(path, "old");
  const Array deep = zeros(Shape(33, 1));
  EXPECT_THAT(error_of([&] { save_npy(path, deep); }), HasSubstr("more than 32 axes"));
  EXPECT_THAT(error_of([&] { save_npz(path, {{"w", deep}}); }), HasSubstr("member \"w\""));
  EXPECT_THAT(error_of([&] { save_safetensors(path, {{"z", zeros({1}, c128)}}); }), HasSubstr("no c128"));
  EXPECT_THAT(error_of([&] { save_safetensors(path, {{"\xff", zeros({})}}); }), HasSubstr("UTF-8"));
  EXPECT_THAT(error_of([&] { save_safetensors(path, {{"__metadata__", zeros({})}}); }), HasSubstr("reserves"));
  const auto saving = [&](const Array& x) { return save_npy(path, x), x; };
  EXPECT_THAT(error_of([&] { trace(saving, zeros({})); }), HasSubstr("symbolic"));
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Files, ChangeOnlyOnCommitThroughLinksAndWithTheirPermissions) {
  const fs::path link = folder / "link";
  fs::create_symlink("file", link);
  write_file(link, "old");
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(path, mode);
  AtomicFile(link).write("abandoned");
  AtomicFile file(link);
  file.write("new");
  EXPECT_EQ(contents(), "old");
  file.commit();
  EXPECT_EQ(contents(), "new");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(path).permissions(), mode);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(Files, WriteIntoAPipeAndLeaveItAPipe) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  std::fstream ends(path);
  write_file(path, "through\n");
  ASSERT_TRUE(fs::is_fifo(path));
  std::string word;
  ends >> word;
  EXPECT_EQ(word, "through");
}

}  // namespace
}  // namespace cotan::test
