#include "hornbeam/model/model_file.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "hornbeam/detail/model/tree_writer.hpp"
#include "hornbeam/sampling/random.hpp"

namespace {
thread_local std::size_t n_allocations = 0;
}

// Counts for the whole test program, and otherwise does what the default does.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++n_allocations;
  if (void* memory = std::malloc(size == 0 ? 1 : size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++n_allocations;
  return std::malloc(size == 0 ? 1 : size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace hornbeam {
namespace {

using namespace detail;

std::uint64_t bits(double number) { return std::bit_cast<std::uint64_t>(number); }

/// Ordinary numbers, and all those that arithmetic or a short form might change.
double any_number(Random& random) {
  const std::vector<double> odd{0.0,       -0.0,     1.0,     0.25,
                                0x1p52,    0x1p-128, 0x1p128, 5e-324,
                                kInfinity, kNaN,     -kNaN,   std::numeric_limits<double>::max()};
  const std::uint32_t pick = random.below(2 * odd.size());
  return pick < odd.size() ? odd[pick] : (random.uniform() - 0.5) * 100;
}

double plain_number(Random& random) { return random.uniform(); }

/// A tree whose numbers have nothing to do with each other. Feature 1 is categorical.
SharedTree any_tree(const Shape& shape, Random& random, double (*number)(Random&)) {
  TreeWriter writer(shape, {random.below(1U << 31)},
                    {LevelOrder(1, 5, {{0, 2}, {1, LevelOrder::kMissing}, {3, 0}}, 1)});
  for (int n_nodes = 0; !writer.is_complete(); ++n_nodes) {
    std::vector<double> value(shape.n_values);
    for (double& entry : value) entry = random.below(2) == 0 ? number(random) : 0.0;
    const NodeStats stats{number(random), number(random), random.below(1000)};
    if (n_nodes > 20 || random.below(3) == 0) {
      writer.add_leaf(stats, {value});
      continue;
    }
    const std::uint32_t feature = random.below(2);
    const double threshold = number(random);
    writer.add_split({feature, std::isnan(threshold) ? 1.5 : threshold, random.below(2) == 0,
                      feature == 1 ? 0 : SplitRule::kNumeric},
                     stats, {value}, number(random));
  }
  return detail::share(std::move(writer).finish());
}

Forest any_forest(const Shape& shape, std::size_t n_trees, double (*number)(Random&)) {
  Random random(shape.n_values);
  std::vector<SharedTree> trees(n_trees);
  for (SharedTree& tree : trees) tree = any_tree(shape, random, number);
  return Forest(trees);
}

std::vector<std::uint64_t> all_bits(const Tree& tree) {
  std::vector<std::uint64_t> all{tree.seed()};
  for (NodeId node = 0; node < tree.n_nodes(); ++node) {
    const NodeStats stats = tree.stats(node);
    all.insert(all.end(), {stats.n_rows, bits(stats.weight), bits(stats.impurity)});
    for (const double value : tree.value(node)) all.push_back(bits(value));
    if (tree.is_leaf(node)) continue;
    const SplitRule rule = tree.rule(node);
    all.insert(all.end(), {tree.right(node), rule.feature, bits(rule.threshold), rule.missing_left,
                           rule.is_categorical(), bits(tree.gain(node))});
  }
  return all;
}

const std::vector<Shape> shapes{{2, 1}, {2, 3}, {2, 2, {2}}, {2, 7, {7}}, {2, 9, {6, 3}}};

TEST(ModelFile, KeepsEveryBitOfAnyTree) {
  for (const Shape& shape : shapes) {
    const Forest forest = any_forest(shape, 200, any_number);
    const Forest loaded = from_bytes(to_bytes(forest));
    ASSERT_EQ(loaded.shape(), shape);
    for (std::size_t i = 0; i < forest.n_trees(); ++i) {
      ASSERT_EQ(all_bits(loaded.tree(i)), all_bits(forest.tree(i)));
      ASSERT_EQ(loaded.tree(i).depth(), forest.tree(i).depth());
      ASSERT_EQ(loaded.tree(i).compact().splits.orders()[0],
                forest.tree(i).compact().splits.orders()[0]);
    }
  }
}

TEST(ModelFile, ALeafKeepsEveryBitOfItsStatistics) {
  Random random(1);
  for (const double first_impurity : {0.0, kNaN}) {
    std::vector<NodeStats> given{{first_impurity, 1, 1}};
    for (std::uint32_t i = 0; i < 2000; ++i) {
      const std::uint32_t n_rows = random.below(1U << (i % 31));
      const double whole = n_rows + static_cast<double>(random.below(20)) - 2;
      given.push_back({any_number(random), i % 2 == 0 ? whole : any_number(random), n_rows});
    }
    LeafStatistics packed;
    for (const NodeStats& leaf : given) packed.push_back(leaf);
    EXPECT_TRUE(std::ranges::equal(packed.unpack(), given, [](auto a, auto b) {
      return a.n_rows == b.n_rows && bits(a.weight) == bits(b.weight) &&
             bits(a.impurity) == bits(b.impurity);
    }));
  }
}

TEST(ModelFile, AnIntegerOfAnyLengthIsReadAtAnyDistanceFromTheEnd) {
  for (std::size_t width = 0; width < 64; ++width) {
    const std::uint64_t top = std::uint64_t{1} << width;
    for (const std::uint64_t number : {top, top | (top - 1), top | (0x2d4b'1e87'c369'5af0 % top)}) {
      std::string expected;
      std::uint64_t rest = number;
      for (; rest >= 128; rest /= 128) expected += static_cast<char>(128 + (rest % 128));
      expected += static_cast<char>(rest);
      ByteWriter out;
      out.varint(number);
      ASSERT_EQ(out.view(), expected);
      EXPECT_THROW(ByteReader(out.view().substr(0, width / 7)).varint(), std::invalid_argument);
      for (std::size_t n_after = 0; n_after < 10; ++n_after, out.raw("\xff")) {
        ByteReader in(out.view());
        ASSERT_EQ(in.varint(), number);
        ASSERT_EQ(in.n_left(), n_after);
      }
    }
  }
}

TEST(ModelFile, TheChecksumIsThatOfLongDivisionForAnyLength) {
  EXPECT_EQ(crc32("123456789"), 0xcbf43926);
  Random random(2);
  std::string bytes;
  for (std::uint32_t remainder = ~0U; bytes.size() < 20'000;) {
    if (bytes.size() % 2400 < 18 || bytes.size() % 97 == 0) {
      ASSERT_EQ(crc32(bytes), ~remainder) << bytes.size();
    }
    const std::uint32_t byte = random.below(256);
    bytes += static_cast<char>(byte);
    remainder ^= byte;
    for (int bit = 0; bit < 8; ++bit) remainder = (remainder / 2) ^ (remainder % 2 * 0xedb88320);
  }
}

TEST(ModelFile, AChangedByteUnderARightChecksumIsRefusedOrSafeToWalk) {
  const std::string bytes = to_bytes(any_forest(shapes.back(), 2, plain_number));
  const std::string sections(detail::unframe(bytes));
  std::size_t n_refused = 0;
  for (std::size_t at = 0; at < sections.size(); ++at) {
    for (const int flipped : {0x01, 0x10, 0x80}) {
      std::string changed = sections;
      changed[at] = static_cast<char>(changed[at] ^ flipped);
      try {
        const Forest forest = from_bytes(detail::frame(changed));
        const std::vector<double> row(forest.shape().n_features, 0.5);
        EXPECT_FALSE(forest.predict(MatrixView(row.data(), 1, row.size())).empty());
      } catch (const std::invalid_argument& error) {
        n_refused += std::string(error.what()).starts_with("the model file is invalid: ") ? 1 : 0;
      }
    }
  }
  EXPECT_GT(n_refused, sections.size() / 2);
}

TEST(Description, TurnsLabelsIntoCodes) {
  const ColumnCoding column({Label::integer(7), Label::integer(10), {"7"}, {"b"}, {"a"}});
  EXPECT_EQ(column.code("a"), 4);
  EXPECT_EQ(column.code("10"), 1);
  EXPECT_EQ(column.code("7"), 2);
  EXPECT_EQ(column.code("7", Label::Type::kInteger), 0);
  EXPECT_TRUE(std::isnan(column.code("c")));
  EXPECT_THROW(static_cast<void>(ColumnCoding().code("a")), std::invalid_argument);
  EXPECT_THROW(ColumnCoding({{"a"}, {"b"}, {"a"}}), std::invalid_argument);
}

TEST(Description, MustSuitTheTrees) {
  Forest forest = any_forest(shapes[2], 1, plain_number);
  for (const Description& wrong :
       std::vector<Description>{{.feature_names = {"one"}},
                                {.feature_names = {"twin", "twin"}},
                                {.columns = {ColumnCoding(), ColumnCoding::coded(4)}},
                                {.classes = {{.labels = {{"only"}}}}}}) {
    EXPECT_THROW(forest.describe(wrong), std::invalid_argument);
  }
  forest.describe({.feature_names = {"size", "colour"}});
  const Forest loaded = from_bytes(to_bytes(forest));
  EXPECT_EQ(loaded.description().feature("colour"), 1);
  EXPECT_THROW(static_cast<void>(loaded.description().feature("age")), std::invalid_argument);
  EXPECT_EQ(loaded.description().columns[1].code("3"), 3);
  EXPECT_EQ(loaded.description().classes[0].labels[1], Label::integer(1));
}

TEST(OneRow, EqualsATablesPredictionAndAllocatesNothing) {
  for (const Shape& shape : shapes) {
    const Forest forest = any_forest(shape, 300, plain_number);
    std::vector<double> out(shape.n_values);
    for (const double cell : {0.0, 0.25, 1.0, 2.0, 3.0, 7.0, kNaN}) {
      const std::vector<double> row{cell / 4, cell};
      const std::vector<float> narrow(row.begin(), row.end());
      const std::vector<double> expected = forest.predict_values(MatrixView(row.data(), 1, 2));
      const std::size_t n_before = n_allocations;
      forest.predict_row(row, out);
      EXPECT_EQ(out, expected);
      forest.predict_row(narrow, out);
      EXPECT_EQ(out, expected);
      EXPECT_GT(n_before, 0);
      EXPECT_EQ(n_allocations, n_before);
    }
    EXPECT_THROW(forest.predict_row(std::vector<double>(3), out), std::invalid_argument);
    EXPECT_THROW(forest.predict_row(std::vector<double>(2), {}), std::invalid_argument);
  }
}

}  // namespace
}  // namespace hornbeam
